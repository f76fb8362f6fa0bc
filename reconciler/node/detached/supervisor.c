#include "node/detached/supervisor.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "node/sandbox/image_root.h"
#include "node/services/relay.h"
#include "spec/stack/image.h"
#include "supervision/detached/files.h"
#include "supervision/detached/output.h"

enum { COMPLAINT_MAX = 512, IMAGE_CHECK_MS = 1000 };

struct supervisor {
	const char *directory;
	struct relay relay;
	struct task *task;
	char *cause; /* from the first request to end it, or NULL */
	bool must_kill;
	int control;
	int stack_stops; /* a signalfd for the SIGTERM that all of a stopping stack's tasks get */
	int input_pipe, output_file;
	struct output_range kept;
	/* Where the root of the command's image is mounted, or NULL; and what was there at first.
	 */
	char *image_root;
	dev_t image_device;
};

/* The pipe is opened for writing too, so that it does not end when an `attach` does. */
static int open_files(struct supervisor *supervisor, struct error *err)
{
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);
	signal(SIGPIPE, SIG_IGN);
	supervisor->stack_stops = signalfd(-1, &term, SFD_CLOEXEC);
	supervisor->input_pipe = detached_open(supervisor->directory, DETACHED_INPUT, O_RDWR);
	supervisor->output_file = detached_open(supervisor->directory, DETACHED_OUTPUT, O_RDWR);
	if (supervisor->stack_stops < 0 || supervisor->input_pipe < 0 ||
	    supervisor->output_file < 0)
		return error_errno(err, "cannot open the files in '%s'", supervisor->directory);
	return 0;
}

/* One pipe keeps output and errors in their order. The relay makes only what it lacks. */
static int share_output_pipe(struct relay *relay, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");
	relay->outer[STDOUT_FILENO] = ends[0];
	relay->inner[STDOUT_FILENO] = ends[1];
	relay->inner[STDERR_FILENO] = fcntl(ends[1], F_DUPFD_CLOEXEC, 0);
	return relay->inner[STDERR_FILENO] < 0 ? error_errno(err, "cannot make a pipe") : 0;
}

/* Gives the relay a packet with a number, as if from a caller. One that is not valid is dropped. */
static void tell_relay(struct supervisor *supervisor, enum packet_kind kind, uint32_t number)
{
	scoped(error) ignored = { 0 };
	struct packet packet;

	packet_set_number(&packet, kind, number);
	relay_accept(&supervisor->relay, supervisor->task, &packet, &ignored);
}

/*
 * Waits until the launcher has run the program, or has said why it cannot. The stack could stop it
 * half-way, so a request ends the wait too.
 */
static char *await_program(const struct supervisor *supervisor, int start_pipe)
{
	struct pollfd awaited[] = { { start_pipe, POLLIN }, { supervisor->control, POLLIN } };
	char complaint[COMPLAINT_MAX] = "";

	poll(awaited, ARRAY_SIZE(awaited), -1);
	if (!awaited[0].revents || read(start_pipe, complaint, sizeof(complaint) - 1) <= 0)
		return NULL;
	return text_one_line(complaint);
}

/* `complaint` gets why the program cannot be run, for the caller to free; or NULL. */
static int start_task(struct supervisor *supervisor, const struct host *host,
		      const struct supervised *command, char **complaint, struct error *err)
{
	owned(char) group_file = text_format("%s/" DETACHED_GROUP, command->directory);
	struct task_request request = command->request;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");

	owned_fd from_launcher = ends[0];
	owned_fd launchers_end = ends[1];

	request.start_pipe = launchers_end;
	if (relay_start(&supervisor->relay, host, &request, &command->terminal, &supervisor->task,
			err) < 0 ||
	    file_replace_text(group_file, task_directory(supervisor->task),
			      (struct file_options){ 0 }, err) < 0)
		return -1;
	fd_close(&launchers_end);
	*complaint = await_program(supervisor, from_launcher);
	return 0;
}

/* Each root is a file system of its own. Gives 0 if there is none. */
static dev_t device_at(const char *path)
{
	struct stat status;

	return stat(path, &status) < 0 ? 0 : status.st_dev;
}

static int note_image(struct supervisor *supervisor, const struct host *host,
		      const struct task_request *request, struct error *err)
{
	owned(char) root = NULL;

	if (!request->service || !service_has_image(request->service))
		return 0;
	if (image_root_find(host, request->record, request->service, 1, &root, err) < 0)
		return -1;
	supervisor->image_root = host_path(host, root);
	supervisor->image_device = device_at(supervisor->image_root);
	return 0;
}

int supervisor_start(const struct host *host, const struct supervised *command, int control,
		     struct supervisor **out, struct error *err)
{
	owned(supervisor) supervisor = xalloc(sizeof(*supervisor));
	owned(char) complaint = NULL;
	struct relay *relay = &supervisor->relay;

	*supervisor = (struct supervisor){ command->directory, RELAY_CLOSED, .control = control };
	if (open_files(supervisor, err) < 0 ||
	    (!command->terminal.wanted && share_output_pipe(relay, err) < 0) ||
	    start_task(supervisor, host, command, &complaint, err) < 0)
		return -1;
	if (complaint) {
		supervisor_run(supervisor, err);
		return error_set(err, FAULT_INPUT, "%s", complaint);
	}
	if (note_image(supervisor, host, &command->request, err) < 0)
		return -1;
	if (command->input) {
		buffer_add(&relay->input, command->input->data, command->input->size);
		tell_relay(supervisor, PACKET_CLOSE, STDIN_FILENO);
	}
	*out = take(supervisor);
	return 0;
}

/* Returns how many bytes there were. */
static size_t keep_output(struct supervisor *supervisor)
{
	struct packet packet;

	if (!relay_read_output(&supervisor->relay, STDOUT_FILENO, &packet))
		return 0;
	output_file_add(supervisor->output_file, &supervisor->kept, packet.payload, packet.size);
	return packet.size;
}

/* No pipe holds more than the ring. The bound is for a leftover process that goes on writing. */
static void keep_last_output(struct supervisor *supervisor)
{
	for (size_t total = 0, size = 1; size > 0 && total < OUTPUT_RING_SIZE; total += size)
		size = keep_output(supervisor);
}

/* Input that the command can no longer take is dropped, so that no `attach` waits for it. */
static void take_input(struct supervisor *supervisor)
{
	struct relay *relay = &supervisor->relay;
	char chunk[PIPE_BUF];
	ssize_t size = read(supervisor->input_pipe, chunk, sizeof(chunk));

	if (size > 0 && relay->outer[STDIN_FILENO] >= 0)
		buffer_add(&relay->input, chunk, (size_t)size);
}

/* An interactive shell ignores SIGTERM, but not this. */
static void hang_up(const struct supervisor *supervisor)
{
	if (supervisor->relay.terminal)
		task_signal(supervisor->task, SIGHUP);
}

static void on_stack_stop(const struct supervisor *supervisor)
{
	struct signalfd_siginfo info;

	if (read(supervisor->stack_stops, &info, sizeof(info)) > 0)
		hang_up(supervisor);
}

static void note_cause(struct supervisor *supervisor, const char *cause)
{
	if (!supervisor->cause)
		supervisor->cause = text_copy(cause);
}

static void stop(struct supervisor *supervisor, const char *cause)
{
	note_cause(supervisor, cause);
	hang_up(supervisor);
	task_time_out(supervisor->task);
}

/*
 * The files of a root that has been replaced are removed, and nothing checks any longer whether its
 * image is still allowed.
 */
static void check_image(struct supervisor *supervisor)
{
	if (!supervisor->image_root ||
	    device_at(supervisor->image_root) == supervisor->image_device)
		return;
	free(take(supervisor->image_root));
	stop(supervisor, "the files of its image were replaced");
}

static int wait_ms(const struct supervisor *supervisor)
{
	const int for_task = task_wait_ms(supervisor->task);

	if (!supervisor->image_root)
		return for_task;
	return for_task < 0 ? IMAGE_CHECK_MS : MIN(for_task, IMAGE_CHECK_MS);
}

static void on_request(struct supervisor *supervisor)
{
	struct detached_request request;

	if (read(supervisor->control, &request, sizeof(request)) != sizeof(request))
		return;
	request.cause[sizeof(request.cause) - 1] = '\0';
	switch ((enum detached_request_kind)request.kind) {
	case DETACHED_SIGNAL:
		tell_relay(supervisor, PACKET_SIGNAL, request.number);
		break;
	case DETACHED_RESIZE:
		tell_relay(supervisor, PACKET_RESIZE, request.number);
		break;
	case DETACHED_STOP:
		stop(supervisor, request.cause);
		break;
	case DETACHED_KILL:
		note_cause(supervisor, request.cause);
		supervisor->must_kill = true;
		break;
	}
}

/* Waits until something can be done, and does one step of each such thing. */
static void take_turn(struct supervisor *supervisor)
{
	enum { OUTPUT, HELD_INPUT, NEW_INPUT, REQUEST, STACK_STOP, TASK };
	const struct pollfd held = relay_awaited_input(&supervisor->relay);
	struct pollfd awaited[] = {
		[OUTPUT] = { supervisor->relay.outer[STDOUT_FILENO], POLLIN },
		[HELD_INPUT] = held,
		[NEW_INPUT] = { held.fd < 0 ? supervisor->input_pipe : -1, POLLIN },
		[REQUEST] = { supervisor->control, POLLIN },
		[STACK_STOP] = { supervisor->stack_stops, POLLIN },
		[TASK] = { task_descriptor(supervisor->task), POLLIN },
	};

	poll(awaited, ARRAY_SIZE(awaited), wait_ms(supervisor));
	check_image(supervisor);
	if (awaited[OUTPUT].revents)
		keep_output(supervisor);
	if (awaited[HELD_INPUT].revents)
		relay_write_input(&supervisor->relay);
	if (awaited[NEW_INPUT].revents)
		take_input(supervisor);
	if (awaited[REQUEST].revents)
		on_request(supervisor);
	if (awaited[STACK_STOP].revents)
		on_stack_stop(supervisor);
}

static char *describe_cause(const struct supervisor *supervisor, const struct task_end *end)
{
	if (supervisor->cause || end->cause || end->left_running == 0)
		return text_copy(supervisor->cause ? supervisor->cause : end->cause);
	return text_format("it left %zu %s running, which ended with it", end->left_running,
			   end->left_running == 1 ? "process" : "processes");
}

/* The end is written while the task still holds its lock, for which a stopping stack waits. */
int supervisor_run(struct supervisor *supervisor, struct error *err)
{
	scoped(error) failure = { 0 };
	struct task_end end = { 0 };

	while (task_poll(supervisor->task, &end, &failure) == 0 && !end.ended &&
	       !supervisor->must_kill)
		take_turn(supervisor);
	/* Freeing the task kills it. */
	if (!end.ended)
		end = (struct task_end){ .status = failure.text ? -1 : 128 + SIGKILL,
					 .cause = failure.text };
	keep_last_output(supervisor);

	scoped(detached_end) written = { clock_now(), end.status,
					 describe_cause(supervisor, &end) };

	return detached_write_end(supervisor->directory, &written, err);
}

void supervisor_free(struct supervisor *supervisor)
{
	if (!supervisor)
		return;
	task_free(supervisor->task);
	relay_release(&supervisor->relay);
	fd_close(&supervisor->stack_stops);
	fd_close(&supervisor->input_pipe);
	fd_close(&supervisor->output_file);
	free(supervisor->image_root);
	free(supervisor->cause);
	free(supervisor);
}
