#include "cli/exec/command_stream.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/client/client.h"
#include "cli/exec/stdio_relay.h"
#include "net/command_packets.h"

enum { EXIT_TIMED_OUT = 124 };

/* The connection to the API, whose frames become the packets of a socket in this process. */
struct connection {
	sd_event *events;
	struct carrier carrier;
	struct stream *stream;
	char *failure; /* why it has ended, or NULL */
};

static void connection_release(struct connection *connection)
{
	stream_free(connection->stream);
	carrier_release(&connection->carrier);
	sd_event_unref(connection->events);
	free(connection->failure);
}

/* In the background, a process that reads its terminal or changes its modes is stopped. */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

struct terminal command_stream_terminal(void)
{
	struct winsize size = { 0 };

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || is_in_background())
		return (struct terminal){ 0 };
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return (struct terminal){ true, size.ws_row, size.ws_col, !isatty(STDERR_FILENO) };
}

static int relay(int link, sd_event *events, const struct command_stream_options *options,
		 json_t **ended, struct error *err)
{
	struct termios cooked;
	const bool is_raw = options->terminal && tcgetattr(STDIN_FILENO, &cooked) == 0;
	owned_fd signals = stdio_relay_catch_signals();

	if (signals < 0)
		return error_errno(err, "cannot catch signals");
	if (is_raw) {
		struct termios raw = cooked;

		cfmakeraw(&raw);
		tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
	}

	const struct stdio_relay_options relayed = {
		link, signals, events, options->terminal, options->no_input, options->may_leave
	};
	int result = stdio_relay_run(&relayed, ended, err);

	if (is_raw)
		tcsetattr(STDIN_FILENO, TCSADRAIN, &cooked);
	return result;
}

int command_stream_run(int link, const struct command_stream_options *options, json_t **ended,
		       struct error *err)
{
	owned_fd taken = link;

	if (relay(taken, NULL, options, ended, err) < 0)
		return -1;
	if (!*ended)
		return error_set(err, FAULT_TRANSIENT,
				 "the process that kept the command was killed");
	return 0;
}

static void on_stream_ended(void *context, const struct error *failure, bool is_remote UNUSED)
{
	struct connection *connection = context;

	connection->failure = failure ? text_one_line(failure->text) : NULL;
}

/* Returns the socket of packets, or -1. */
static int start_stream(struct connection *connection, struct error *err)
{
	const struct stream_options options = { connection->carrier, .ended = on_stream_ended,
						.context = connection };
	int code = sd_event_new(&connection->events);
	int ends[2];

	if (code < 0)
		return error_code(err, code, "cannot set up the event loop");
	if (packet_socket_pair(ends) < 0)
		return error_errno(err, "cannot create a socket");

	owned_fd link = ends[0];

	if (stream_new(connection->events, ends[1], &options, &connection->stream, err) < 0)
		return -1;
	return fd_take(&link);
}

int command_stream_call(const struct invocation *cli, const char *stack, const char *below,
			const json_t *body, const struct command_stream_options *options,
			json_t **ended, struct error *err)
{
	scoped(connection) connection = { .carrier.fd = -1 };

	if (client_prepare_streams(cli, err) < 0 ||
	    client_open_stream(cli, stack, below, body, &connection.carrier, err) < 0)
		return -1;

	owned_fd link = start_stream(&connection, err);

	if (link < 0 || relay(link, connection.events, options, ended, err) < 0)
		return -1;
	if (!*ended)
		return error_set(err, FAULT_TRANSIENT, "the command was cut off: %s",
				 connection.failure ? connection.failure :
						      "its stream ended without an exit status");
	return 0;
}

static void report_left_running(long long count)
{
	if (count == 0)
		return;
	fprintf(stderr,
		"warning: the command left %lld %s running, which %s ended with it\n"
		"hint: 'paddock exec --detach' starts a command that keeps running\n",
		count, count == 1 ? "process" : "processes", count == 1 ? "was" : "were");
}

int command_report_end(const json_t *ended, struct error *err)
{
	const char *failure = json_get_text(ended, "error"), *hint = json_get_text(ended, "hint");
	const char *cause = json_get_text(ended, "cause");
	const int status = (int)json_get_number(ended, "exit_status");
	owned(char) line = cause ? text_one_line(cause) : NULL;

	if (json_get_text(ended, "warning"))
		fprintf(stderr, "warning: %s\n", json_get_text(ended, "warning"));
	if (failure) {
		error_set(err, FAULT_TRANSIENT, "%s", failure);
		return hint ? error_hint(err, "%s", hint) : -1;
	}
	if (json_get_flag(ended, "timed_out")) {
		fputs("error: the command ran out of time\nhint: --timeout gives it longer\n",
		      stderr);
		return EXIT_TIMED_OUT;
	}
	if (line)
		fprintf(stderr, "error: the command ended with status %d: %s\n", status, line);
	report_left_running(json_get_number(ended, "left_running"));
	return status;
}
