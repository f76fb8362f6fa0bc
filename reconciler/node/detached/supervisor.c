#include "node/detached/supervisor.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"
#include "node/sandbox/directory.h"
#include "supervision/detached/files.h"
#include "supervision/detached/output.h"

enum { CHUNK_SIZE = 64 << 10 };

struct supervisor {
	const char *directory;
	bool has_terminal;
	struct task *task;
	char *cause; /* from the first request to end it, or NULL */
	bool must_kill;
	int control;
	int stack_stops; /* a signalfd for the SIGTERM that all of a stopping stack's tasks get */

	/* The command's own ends stay open here too, so that the other ends never fail. */
	int commands_input, commands_output;
	int to_command, from_command; /* the first is -1 if the input was given at the start */
	int input_pipe, output_file;
	struct buffer input; /* read from the one, and not yet taken by the command */
	struct output_range kept;
};

/* It is made in the sandbox's own /dev/pts, where the command can find it by its name. */
static int open_terminal(struct supervisor *supervisor, const struct host *host, pid_t holder,
			 const struct winsize *size)
{
	const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
	owned(char) inside = text_format("/proc/%d/root/dev/ptmx", holder);
	owned(char) terminals = host_path(host, inside);
	int master = supervisor->from_command = open(terminals, flags);

	if (master < 0 || unlockpt(master) < 0 || ioctl(master, TIOCSWINSZ, size) < 0)
		return -1;
	supervisor->to_command = fcntl(master, F_DUPFD_CLOEXEC, 0);
	supervisor->commands_input = ioctl(master, TIOCGPTPEER, flags);
	supervisor->commands_output = ioctl(master, TIOCGPTPEER, flags);
	return supervisor->to_command;
}

static int open_pipe(int *reading, int *writing)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	*reading = ends[0];
	*writing = ends[1];
	return 0;
}

/* Output and errors share one pipe, which keeps them in their order. */
static int open_pipes(struct supervisor *supervisor, const struct buffer *input)
{
	if (open_pipe(&supervisor->from_command, &supervisor->commands_output) < 0)
		return -1;
	if (!input)
		return open_pipe(&supervisor->commands_input, &supervisor->to_command);
	supervisor->commands_input = process_input(input->data, input->size);
	return fcntl(supervisor->commands_input, F_ADD_SEALS,
		     F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL);
}

/* The command's ends belong to its user, who can thus open /dev/stdout. */
static int open_streams(struct supervisor *supervisor, const struct host *host,
			const struct supervised *command, struct error *err)
{
	const struct record *record = command->request.record;
	pid_t holder = holder_pid(host, record->name, HOLDER_STACK);

	if (!holder)
		return sandbox_refuse_absent(host, record, err);
	if ((command->terminal ? open_terminal(supervisor, host, holder, command->terminal) :
				 open_pipes(supervisor, command->input)) < 0 ||
	    fchown(supervisor->commands_input, record->uid, record->uid) < 0 ||
	    fchown(supervisor->commands_output, record->uid, record->uid) < 0 ||
	    fcntl(supervisor->from_command, F_SETFL, O_NONBLOCK) < 0 ||
	    (!command->input && fcntl(supervisor->to_command, F_SETFL, O_NONBLOCK) < 0))
		return error_errno(err, "cannot set up the command's streams");
	return 0;
}

/* The pipe is opened for writing too, so that it does not end when an `attach` does. */
static int open_files(struct supervisor *supervisor, struct error *err)
{
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);
	supervisor->stack_stops = signalfd(-1, &term, SFD_CLOEXEC);
	supervisor->input_pipe = detached_open(supervisor->directory, DETACHED_INPUT, O_RDWR);
	supervisor->output_file = detached_open(supervisor->directory, DETACHED_OUTPUT, O_RDWR);
	if (supervisor->stack_stops < 0 || supervisor->input_pipe < 0 ||
	    supervisor->output_file < 0)
		return error_errno(err, "cannot open the files in '%s'", supervisor->directory);
	return 0;
}

int supervisor_start(const struct host *host, const struct supervised *command, int control,
		     struct supervisor **out, struct error *err)
{
	owned(char) group_file = text_format("%s/" DETACHED_GROUP, command->directory);
	owned(supervisor) supervisor = xalloc(sizeof(*supervisor));
	struct task_request request = command->request;

	*supervisor = (struct supervisor){ .directory = command->directory,
					   .has_terminal = command->terminal != NULL,
					   .control = control,
					   .stack_stops = -1,
					   .commands_input = -1,
					   .commands_output = -1,
					   .to_command = -1,
					   .from_command = -1,
					   .input_pipe = -1,
					   .output_file = -1 };
	if (open_files(supervisor, err) < 0 || open_streams(supervisor, host, command, err) < 0)
		return -1;
	request.stdio = (const int[]){ supervisor->commands_input, supervisor->commands_output,
				       supervisor->commands_output };
	if (task_start(host, &request, &supervisor->task, err) < 0 ||
	    file_replace_text(group_file, task_directory(supervisor->task),
			      (struct file_options){ 0 }, err) < 0)
		return -1;
	*out = take(supervisor);
	return 0;
}

/* Returns how many bytes there were. */
static size_t keep_output(struct supervisor *supervisor)
{
	static char chunk[CHUNK_SIZE];
	ssize_t size = read(supervisor->from_command, chunk, sizeof(chunk));

	if (size <= 0)
		return 0;
	output_file_add(supervisor->output_file, &supervisor->kept, chunk, (size_t)size);
	return (size_t)size;
}

/* No pipe holds more than the ring. The bound is for a leftover process that goes on writing. */
static void keep_last_output(struct supervisor *supervisor)
{
	for (size_t total = 0, size = 1; size > 0 && total < OUTPUT_RING_SIZE; total += size)
		size = keep_output(supervisor);
}

/* Input is read while none is held, and then written until none is. */
static struct pollfd awaited_for_input(const struct supervisor *supervisor)
{
	return supervisor->input.size > 0 ? (struct pollfd){ supervisor->to_command, POLLOUT } :
					    (struct pollfd){ supervisor->input_pipe, POLLIN };
}

static void pass_input_on(struct supervisor *supervisor)
{
	struct buffer *held = &supervisor->input;
	char chunk[PIPE_BUF];
	ssize_t size = held->size > 0 ? write(supervisor->to_command, held->data, held->size) :
					read(supervisor->input_pipe, chunk, sizeof(chunk));

	if (size > 0 && held->size > 0)
		buffer_consume(held, (size_t)size);
	else if (size > 0 && supervisor->to_command >= 0)
		buffer_add(held, chunk, (size_t)size);
}

/* An interactive shell ignores SIGTERM, but not this. */
static void hang_up(const struct supervisor *supervisor)
{
	if (supervisor->has_terminal)
		task_signal(supervisor->task, SIGHUP);
}

static void on_stack_stop(const struct supervisor *supervisor)
{
	struct signalfd_siginfo info;

	if (read(supervisor->stack_stops, &info, sizeof(info)) > 0)
		hang_up(supervisor);
}

static void note_cause(struct supervisor *supervisor, const struct detached_request *request)
{
	if (!supervisor->cause)
		supervisor->cause = text_format("%.*s", (int)sizeof(request->cause),
						request->cause);
}

static void on_request(struct supervisor *supervisor)
{
	struct detached_request request;

	if (read(supervisor->control, &request, sizeof(request)) != sizeof(request))
		return;
	switch ((enum detached_request_kind)request.kind) {
	case DETACHED_SIGNAL:
		task_signal(supervisor->task, request.signal);
		break;
	case DETACHED_RESIZE:
		if (supervisor->has_terminal)
			ioctl(supervisor->from_command, TIOCSWINSZ,
			      &(struct winsize){ request.rows, request.columns });
		break;
	case DETACHED_STOP:
		note_cause(supervisor, &request);
		hang_up(supervisor);
		task_time_out(supervisor->task);
		break;
	case DETACHED_KILL:
		note_cause(supervisor, &request);
		supervisor->must_kill = true;
		break;
	}
}

static void await_and_act(struct supervisor *supervisor)
{
	enum { OUTPUT, INPUT, REQUEST, STACK_STOP, TASK };
	struct pollfd awaited[] = {
		[OUTPUT] = { supervisor->from_command, POLLIN },
		[INPUT] = awaited_for_input(supervisor),
		[REQUEST] = { supervisor->control, POLLIN },
		[STACK_STOP] = { supervisor->stack_stops, POLLIN },
		[TASK] = { task_descriptor(supervisor->task), POLLIN },
	};

	poll(awaited, ARRAY_SIZE(awaited), task_wait_ms(supervisor->task));
	if (awaited[OUTPUT].revents)
		keep_output(supervisor);
	if (awaited[INPUT].revents)
		pass_input_on(supervisor);
	if (awaited[REQUEST].revents)
		on_request(supervisor);
	if (awaited[STACK_STOP].revents)
		on_stack_stop(supervisor);
}

/* The end is written while the task still holds its lock, for which a stopping stack waits. */
int supervisor_run(struct supervisor *supervisor, struct error *err)
{
	scoped(error) failure = { 0 };
	struct task_end end = { 0 };

	while (task_poll(supervisor->task, &end, &failure) == 0 && !end.ended &&
	       !supervisor->must_kill)
		await_and_act(supervisor);
	/* Freeing the task kills it. */
	if (supervisor->must_kill && !end.ended)
		end = (struct task_end){ .ended = true, .status = 128 + SIGKILL };
	keep_last_output(supervisor);

	const char *cause = end.ended ? end.cause : failure.text;
	scoped(detached_end) written = { clock_now(), end.ended ? end.status : -1,
					 text_copy(supervisor->cause ? supervisor->cause : cause),
					 0 };

	return detached_write_end(supervisor->directory, &written, err);
}

void supervisor_free(struct supervisor *supervisor)
{
	if (!supervisor)
		return;
	task_free(supervisor->task);
	fd_close(&supervisor->stack_stops);
	fd_close(&supervisor->commands_input);
	fd_close(&supervisor->commands_output);
	fd_close(&supervisor->to_command);
	fd_close(&supervisor->from_command);
	fd_close(&supervisor->input_pipe);
	fd_close(&supervisor->output_file);
	buffer_release(&supervisor->input);
	free(supervisor->cause);
	free(supervisor);
}
