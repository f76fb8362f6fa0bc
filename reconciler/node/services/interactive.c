#include "node/services/interactive.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "node/sandbox/directory.h"
#include "node/services/relay.h"

/*
 * `link` is a socket to the caller, who sends each signal as one byte, and gets one JSON object at
 * the end.
 */
struct supervisor {
	const struct host *host;
	struct task_request request;
	interactive_reporter *report;
	void *context;
	int link;
};

static int supervise(struct task *task, int link, char **cause, struct error *err)
{
	for (;;) {
		struct task_end end = { 0 };
		unsigned char number = 0;

		if (task_poll(task, &end, err) < 0)
			return -1;
		if (end.ended) {
			*cause = text_copy(end.cause);
			return end.status;
		}

		struct pollfd awaited[] = { { task_descriptor(task), POLLIN }, { link, POLLIN } };

		if (poll(awaited, ARRAY_SIZE(awaited), task_wait_ms(task)) <= 0 ||
		    !awaited[1].revents)
			continue;
		/* The caller is gone, and freeing the task kills it. */
		if (read(link, &number, 1) <= 0)
			return 128 + SIGKILL;
		task_signal(task, number);
	}
}

static int run_task(const struct supervisor *supervisor, char **cause, struct error *err)
{
	owned(task) task = NULL;

	if (task_start(supervisor->host, &supervisor->request, &task, err) < 0)
		return -1;
	return supervise(task, supervisor->link, cause, err);
}

static _Noreturn void run_supervisor(const struct supervisor *supervisor)
{
	struct error failure = { 0 }, warning = { 0 };
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	setsid();
	for (int stream = 0; stream < RELAY_STREAMS; stream++)
		dup2(null, stream);

	char *cause = NULL;
	int status = run_task(supervisor, &cause, &failure);

	supervisor->report(status, failure.text, supervisor->context, &warning);

	char *outcome = json_canonical(json_pack("{si so so so so}", "status", status, "cause",
						 json_text(cause), "error", json_text(failure.text),
						 "hint", json_text(failure.hint), "warning",
						 json_text(warning.text)));

	fd_write_all(supervisor->link, outcome, strlen(outcome));
	/* The caller need not wait while this process's memory is freed. */
	close(supervisor->link);
	_exit(EXIT_SUCCESS);
}

/* Returns the caller's end of the link, or -1. */
static int start_supervisor(struct supervisor *supervisor, struct relay *relay, struct error *err)
{
	const char *terminal = getenv("TERM");
	scoped(pairs) env = { 0 };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot create a socket");

	owned_fd link = ends[0];
	owned_fd supervisors_link = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return error_errno(err, "cannot fork");
	if (pid == 0) {
		fd_close(&link);
		relay_close_ends(relay->outer);
		if (relay->terminal && terminal)
			pairs_set(&env, "TERM", terminal);
		if (supervisor->request.env)
			pairs_extend(&env, supervisor->request.env);
		supervisor->request.env = &env;
		supervisor->request.stdio = relay->inner;
		supervisor->link = supervisors_link;
		run_supervisor(supervisor);
	}
	relay_close_ends(relay->inner);
	return fd_take(&link);
}

/* Blocks the signals, in the supervisor too, and returns a descriptor to read them from. */
static int catch_signals(const int *numbers, size_t count)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < count; i++)
		sigaddset(&set, numbers[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

static void relay_until_done(struct relay *relay, int signals, int link)
{
	struct signalfd_siginfo info;

	relay_take_terminal(relay);
	while (relay_until(relay, signals, link) == signals &&
	       read(signals, &info, sizeof(info)) > 0) {
		unsigned char number = (unsigned char)info.ssi_signo;

		if (number == SIGWINCH)
			relay_resize(relay);
		else
			send(link, &number, 1, MSG_DONTWAIT);
	}
}

static int read_outcome(int link, char **cause, struct error *err)
{
	scoped(buffer) text = { 0 };
	owned(json) outcome = NULL;

	/*
	 * If the supervisor left a signal unread, this read ends with an error, but only after all
	 * the data.
	 */
	fd_read_all(link, 1 << 20, &text);
	if (json_parse(buffer_text(&text), text.size, &outcome, err) < 0)
		return error_set(err, FAULT_TRANSIENT,
				 "the process that kept the command was killed");

	const char *failure = json_get_text(outcome, "error"),
		   *hint = json_get_text(outcome, "hint");

	if (json_get_text(outcome, "warning"))
		fprintf(stderr, "warning: %s\n", json_get_text(outcome, "warning"));
	*cause = text_copy(json_get_text(outcome, "cause"));
	if (!failure)
		return (int)json_get_number(outcome, "status");
	error_set(err, FAULT_TRANSIENT, "%s", failure);
	return hint ? error_hint(err, "%s", hint) : -1;
}

/* A terminal is made in the sandbox's own /dev/pts, where the command can find it by its name. */
static int open_relay(const struct host *host, const struct record *record, struct relay *relay,
		      struct error *err)
{
	pid_t holder = holder_pid(host, record->name, HOLDER_STACK);
	owned(char) inside = text_format("/proc/%d/root/dev/ptmx", holder);
	owned(char) terminals = host_path(host, inside);

	return holder ? relay_open(relay, terminals, record->uid, err) :
			sandbox_refuse_absent(host, record, err);
}

int interactive_run(const char *data_dir, const struct task_request *request,
		    interactive_reporter *report, void *context, char **cause, struct error *err)
{
	static const int caught[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH };
	struct supervisor supervisor = { NULL, *request, report, context };
	owned_fd signals = catch_signals(caught, ARRAY_SIZE(caught));
	/*
	 * These are the same but for SIGWINCH, since a resized window must not cut the output
	 * short.
	 */
	owned_fd interrupts = catch_signals(caught, ARRAY_SIZE(caught) - 1);
	scoped(error) ignored = { 0 };
	owned_fd link = -1;
	owned(host) host = NULL;
	struct relay relay = RELAY_CLOSED;

	signal(SIGPIPE, SIG_IGN);
	if (host_find(data_dir, &host, err) == 0 &&
	    open_relay(host, request->record, &relay, err) == 0) {
		supervisor.host = host;
		link = start_supervisor(&supervisor, &relay, err);
	}
	if (link >= 0) {
		relay_until_done(&relay, signals, link);
		relay_drain(&relay, interrupts);
	}
	relay_release(&relay);
	if (link < 0) {
		report(-1, err->text, context, &ignored);
		return -1;
	}
	return read_outcome(link, cause, err);
}
