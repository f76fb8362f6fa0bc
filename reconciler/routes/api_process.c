#include "routes/api_process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json_bytes.h"
#include "base/log.h"
#include "loop/alarm.h"
#include "routes/dispatcher.h"
#include "worker/programs.h"

enum {
	START_TIMEOUT_MS = 60 * 1000,
	STOP_TIMEOUT_MS = 2000,
	/* The wait before a restart doubles for as long as processes end within STABLE_MS. */
	RESTART_FIRST_MS = 100,
	RESTART_MAX_MS = 5000,
	STABLE_MS = 10 * 1000,
	PING_INTERVAL_MS = 30 * 1000,
	UNANSWERED_PINGS_MAX = 2,
	/* After this many messages, the rest of the loop has its turn. */
	MESSAGES_EACH_TURN = 16,
};

struct api_process {
	const struct route_parts *parts;
	enum entrance entrance;
	const struct tcp *tcp;

	/* The channel is made before its process, so that connections can wait in it. */
	struct channel *channel;
	struct dispatcher *dispatcher;
	int far_end; /* of the channel, until the process has it; or -1 */
	pid_t pid;   /* or 0 */

	struct alarm start, ping;
	int64_t start_ms; /* when the process was started or, while there is none, when one may be
			   */
	int64_t restart_wait_ms;
	unsigned unanswered_pings;
};

/* Kills the process, closes its channel, and returns its wait status. */
static int stop(struct api_process *process)
{
	int status = 0;

	if (process->pid) {
		kill(process->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
	}
	process->pid = 0;
	alarm_clear(&process->ping);
	dispatcher_free(take(process->dispatcher));
	channel_free(take(process->channel));
	fd_close(&process->far_end);
	return status;
}

/* Stops the process, and makes the error tell of it. FAULT_MISSING is a channel that has closed. */
static int stop_and_explain(struct api_process *process, struct error *err)
{
	bool has_ended = process->pid && err->kind == FAULT_MISSING;
	int status = stop(process);

	if (has_ended && WIFSIGNALED(status))
		error_set(err, FAULT_TRANSIENT, "it was killed by signal %d", WTERMSIG(status));
	else if (has_ended)
		error_set(err, FAULT_TRANSIENT, "it exited with status %d", WEXITSTATUS(status));
	return error_wrap(err, "'paddock-api %s' has failed", entrance_names[process->entrance]);
}

static void restart(struct api_process *process, struct error *err)
{
	int64_t now_ms = clock_monotonic_ms();
	bool was_stable = process->pid && now_ms - process->start_ms >= STABLE_MS;
	int64_t doubled_ms = MAX(2 * process->restart_wait_ms, RESTART_FIRST_MS);

	stop_and_explain(process, err);
	log_warning("%s; it is started again", err->text);
	process->restart_wait_ms = was_stable ? 0 : MIN(doubled_ms, RESTART_MAX_MS);
	process->start_ms = now_ms + process->restart_wait_ms;
	alarm_set(&process->start, process->restart_wait_ms);
}

static void on_readable(void *context)
{
	struct api_process *process = context;
	scoped(error) err = { 0 };

	for (int i = 0; i < MESSAGES_EACH_TURN; i++) {
		scoped(api_message) message = { 0 };
		int received = channel_receive(process->channel, &message, &err);

		if (received == 0)
			return;
		if (received > 0 && message.kind == MESSAGE_PONG)
			process->unanswered_pings = 0;
		if (received < 0 || dispatcher_receive(process->dispatcher, &message, &err) < 0) {
			restart(process, &err);
			return;
		}
	}
}

static void on_ping_due(void *context)
{
	struct api_process *process = context;
	scoped(error) err = { 0 };

	if (process->unanswered_pings++ < UNANSWERED_PINGS_MAX) {
		channel_send(process->channel, (struct api_message){ MESSAGE_PING });
		alarm_set(&process->ping, PING_INTERVAL_MS);
		return;
	}
	error_set(&err, FAULT_TRANSIENT, "it does not answer");
	restart(process, &err);
}

static int send_setup(const struct api_process *process, struct error *err)
{
	struct api_message setup = { MESSAGE_SETUP };

	if (process->tcp) {
		setup.fd = fcntl(process->tcp->listener, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		if (setup.fd < 0)
			return error_errno(err, "cannot pass the listening socket on");
		setup.fields = json_object();
		json_set_bytes(setup.fields, "certificate", &process->tcp->certificate);
		json_set_bytes(setup.fields, "key", &process->tcp->key);
	}
	channel_send(process->channel, setup);
	return 0;
}

static int open_channel(struct api_process *process, struct error *err)
{
	const struct channel_options options = { .readable = on_readable, .context = process };
	int ends[2];

	if (process->channel)
		return 0;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");
	process->far_end = ends[1];
	if (channel_new(loop_events(process->parts->loop), ends[0], &options, &process->channel,
			err) < 0)
		return -1;
	process->dispatcher = dispatcher_new(process->parts, process->entrance, process->channel);
	return send_setup(process, err);
}

static int spawn(struct api_process *process, struct error *err)
{
	scoped(process) command = { 0 };

	if (open_channel(process, err) < 0 || program_command("api", &command, err) < 0)
		return -1;
	strings_add(&command.argv, entrance_names[process->entrance]);
	if (process_start(&command, (const int[]){ process->far_end, -1, STDERR_FILENO },
			  &process->pid, err) < 0)
		return -1;
	fd_close(&process->far_end);
	process->start_ms = clock_monotonic_ms();
	process->unanswered_pings = 0;
	alarm_set(&process->ping, PING_INTERVAL_MS);
	return 0;
}

static void on_start_due(void *context)
{
	scoped(error) err = { 0 };

	if (spawn(context, &err) < 0)
		restart(context, &err);
}

int api_process_start(struct api_process *process, struct error *err)
{
	scoped(api_message) pong = { 0 };

	/* The process answers MESSAGE_SETUP before it sends anything else. */
	if (spawn(process, err) < 0 ||
	    channel_await(process->channel, clock_monotonic_ms() + START_TIMEOUT_MS, &pong, err) <
		    0)
		return stop_and_explain(process, err);
	return 0;
}

void api_process_add_connection(struct api_process *process, int fd, const struct ucred *peer)
{
	scoped(error) err = { 0 };

	if (open_channel(process, &err) < 0) {
		close(fd);
		restart(process, &err);
		return;
	}
	dispatcher_add_connection(process->dispatcher, fd, peer);
	if (!process->pid)
		alarm_set(&process->start, clock_left_ms(process->start_ms));
}

struct api_process *api_process_new(const struct route_parts *parts, enum entrance entrance,
				    const struct tcp *tcp)
{
	struct api_process *process = xalloc(sizeof(*process));

	*process = (struct api_process){ parts, entrance, tcp, .far_end = -1 };
	alarm_init(&process->start, loop_events(parts->loop), on_start_due, process);
	alarm_init(&process->ping, loop_events(parts->loop), on_ping_due, process);
	return process;
}

void api_process_free(struct api_process *process)
{
	if (!process)
		return;
	if (process->pid)
		channel_finish(process->channel, clock_monotonic_ms() + STOP_TIMEOUT_MS);
	stop(process);
	alarm_release(&process->start);
	alarm_release(&process->ping);
	free(process);
}
