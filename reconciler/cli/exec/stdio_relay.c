/*
 * The standard streams are shared with other processes, so they cannot be made non-blocking, and
 * they may be files, which an event loop cannot watch. So this uses poll(), and then moves no more
 * than is sure not to block.
 */
#include "cli/exec/stdio_relay.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "net/command_packets.h"

enum { STREAMS = 3, LEAVING_KEY = '\\' & 0x1f };

enum stream_state {
	STREAM_OPEN,
	STREAM_CLOSING, /* PACKET_CLOSE is still to be sent */
	STREAM_CLOSED,
};

/* Each direction holds one packet, and takes another only when that one is done with. */
struct stdio_relay {
	const struct stdio_relay_options *options;
	enum stream_state states[STREAMS];
	uint64_t credit;
	bool resized;
	bool signalled; /* since output was last written */
	bool is_over, has_left;
	int lost_output; /* the errno of a write that failed though there was a reader; or 0 */
	size_t written;	 /* of the incoming packet */
	struct packet incoming, outgoing;
};

int stdio_relay_catch_signals(void)
{
	static const int numbers[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH
	};
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction action;

		/* One that is ignored, as under nohup, would be received once it is blocked. */
		if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&set, numbers[i]);
	}
	sigprocmask(SIG_BLOCK, &set, NULL);
	signal(SIGPIPE, SIG_IGN);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

/* The descriptor for which the incoming packet waits, or -1. */
static int destination(const struct stdio_relay *relay)
{
	return relay->incoming.kind == PACKET_OUTPUT ? STDOUT_FILENO :
	       relay->incoming.kind == PACKET_ERRORS ? STDERR_FILENO :
						       -1;
}

static void write_output(struct stdio_relay *relay)
{
	const int stream = destination(relay);
	struct packet *packet = &relay->incoming;

	do {
		ssize_t moved = write(stream, packet->payload + relay->written,
				      MIN(packet->size - relay->written, (size_t)PIPE_BUF));

		if (moved < 0 && errno == EAGAIN)
			return;
		if (moved < 0) {
			relay->states[stream] = STREAM_CLOSING;
			if (errno != EPIPE && stream == STDOUT_FILENO)
				relay->lost_output = errno;
		}
		relay->written = moved < 0 ? packet->size : relay->written + (size_t)moved;
		relay->signalled = false;
	} while (relay->written < packet->size &&
		 poll(&(struct pollfd){ stream, POLLOUT }, 1, 0) > 0);
	if (relay->written == packet->size)
		packet->kind = 0;
}

/* A kind that is not known here is skipped, so that a later server can add some. */
static int receive_packet(struct stdio_relay *relay, json_t **ended, struct error *err)
{
	struct packet *packet = &relay->incoming;
	uint32_t number = 0;

	relay->is_over = packet_receive(relay->options->link, packet) == PACKET_HUNG_UP;
	relay->written = 0;
	if (packet->kind == PACKET_EXIT) {
		relay->is_over = true;
		if (json_parse(packet->payload, packet->size, ended, err) < 0)
			return error_wrap(err, "cannot read how the command ended");
	}
	if (packet->kind == PACKET_CREDIT && packet_get_number(packet, &number))
		relay->credit += number;
	if (destination(relay) < 0 || relay->states[destination(relay)] != STREAM_OPEN)
		packet->kind = 0;
	return 0;
}

static void read_input(struct stdio_relay *relay)
{
	struct packet *packet = &relay->outgoing;
	ssize_t got = read(STDIN_FILENO, packet->payload,
			   MIN(relay->credit, sizeof(packet->payload)));

	if (got > 0 && relay->options->may_leave && relay->options->terminal &&
	    memchr(packet->payload, LEAVING_KEY, (size_t)got)) {
		relay->has_left = true;
	} else if (got > 0) {
		packet->kind = PACKET_INPUT;
		packet->size = (size_t)got;
		relay->credit -= packet->size;
	} else if (got == 0 || errno != EAGAIN) {
		relay->states[STDIN_FILENO] = STREAM_CLOSING;
	}
}

/*
 * The exit status waits behind the output. If nobody reads that, no signal could end this process,
 * so the second one does.
 */
static int read_signal(struct stdio_relay *relay, struct error *err)
{
	struct signalfd_siginfo info;

	if (read(relay->options->signals, &info, sizeof(info)) < 0)
		return error_errno(err, "cannot read a signal");
	if (info.ssi_signo == SIGWINCH) {
		relay->resized = relay->options->terminal;
		return 0;
	}
	relay->has_left = relay->options->may_leave &&
			  (info.ssi_signo == SIGHUP || info.ssi_signo == SIGQUIT ||
			   info.ssi_signo == SIGTERM);
	if (relay->has_left)
		return 0;
	if (info.ssi_signo != SIGUSR1 && info.ssi_signo != SIGUSR2 && destination(relay) >= 0) {
		if (relay->signalled)
			return error_set(err, FAULT_TRANSIENT,
					 "gave up on the command, whose output is not being read");
		relay->signalled = true;
	}
	packet_set_number(&relay->outgoing, PACKET_SIGNAL, info.ssi_signo);
	return 0;
}

/* Fills the outgoing packet if a stream has closed or the window has changed. */
static void announce_change(struct stdio_relay *relay)
{
	struct winsize size;

	for (int stream = 0; stream < STREAMS; stream++) {
		if (relay->states[stream] != STREAM_CLOSING)
			continue;
		relay->states[stream] = STREAM_CLOSED;
		packet_set_number(&relay->outgoing, PACKET_CLOSE, (uint32_t)stream);
		return;
	}
	if (relay->resized && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
		packet_set_number(&relay->outgoing, PACKET_RESIZE,
				  (uint32_t)size.ws_row << 16 | size.ws_col);
	relay->resized = false;
}

/* Waits until something can be done, and does one step of each such thing. */
static int take_turn(struct stdio_relay *relay, json_t **ended, struct error *err)
{
	enum { SEND, RECEIVE, OUTPUT, SIGNALS, INPUT };
	const struct stdio_relay_options *options = relay->options;
	const bool is_busy = options->events && sd_event_run(options->events, 0) > 0;
	const bool sends = relay->outgoing.kind != 0;
	const bool reads = !sends && relay->credit > 0 &&
			   relay->states[STDIN_FILENO] == STREAM_OPEN;
	struct pollfd awaited[] = {
		[SEND] = { sends ? options->link : -1, POLLOUT },
		[RECEIVE] = { relay->incoming.kind ? -1 : options->link, POLLIN },
		[OUTPUT] = { destination(relay), POLLOUT },
		[SIGNALS] = { sends ? -1 : options->signals, POLLIN },
		[INPUT] = { reads ? STDIN_FILENO : -1, POLLIN },
		{ options->events ? sd_event_get_fd(options->events) : -1, POLLIN },
	};

	poll(awaited, ARRAY_SIZE(awaited), is_busy ? 0 : -1);
	if (awaited[SEND].revents)
		packet_send(options->link, &relay->outgoing);
	if (awaited[OUTPUT].revents)
		write_output(relay);
	if (awaited[RECEIVE].revents && receive_packet(relay, ended, err) < 0)
		return -1;
	if (awaited[SIGNALS].revents)
		return read_signal(relay, err);
	if (awaited[INPUT].revents)
		read_input(relay);
	return 0;
}

int stdio_relay_run(const struct stdio_relay_options *options, json_t **ended, struct error *err)
{
	/* The window may have changed since the terminal was asked for. */
	struct stdio_relay relay = { options, .resized = options->terminal };

	if (options->no_input)
		relay.states[STDIN_FILENO] = STREAM_CLOSING;
	while (!relay.is_over && !relay.has_left) {
		if (!relay.outgoing.kind)
			announce_change(&relay);
		if (take_turn(&relay, ended, err) < 0)
			return -1;
	}
	if (relay.has_left && !*ended)
		*ended = json_pack("{ss}", "state", "running");
	return relay.lost_output ? error_code(err, relay.lost_output, "cannot write the output") :
				   0;
}
