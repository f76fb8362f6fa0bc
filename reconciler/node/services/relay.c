#include "node/services/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"

static int open_pipe(struct relay *relay, int stream)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	relay->inner[stream] = ends[stream != STDIN_FILENO];
	relay->outer[stream] = ends[stream == STDIN_FILENO];
	return 0;
}

static int open_terminal(struct relay *relay, const char *terminals)
{
	int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
	int master = relay->outer[STDIN_FILENO] = open(terminals, flags);

	if (master < 0 || unlockpt(master) < 0 || tcgetattr(STDIN_FILENO, &relay->cooked) < 0)
		return -1;
	relay->outer[STDOUT_FILENO] = fcntl(master, F_DUPFD_CLOEXEC, 0);
	for (int stream = 0; stream < RELAY_STREAMS; stream++)
		if (isatty(stream) &&
		    (relay->inner[stream] = ioctl(master, TIOCGPTPEER, flags)) < 0)
			return -1;
	relay_resize(relay);
	return tcsetattr(relay->inner[STDIN_FILENO], TCSANOW, &relay->cooked);
}

int relay_open(struct relay *relay, const char *terminals, uid_t owner, struct error *err)
{
	relay->terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
	if (relay->terminal && open_terminal(relay, terminals) < 0)
		return error_errno(err, "cannot open a terminal");
	for (int stream = 0; stream < RELAY_STREAMS; stream++) {
		if ((relay->inner[stream] < 0 && open_pipe(relay, stream) < 0) ||
		    fchown(relay->inner[stream], owner, owner) < 0 ||
		    (relay->outer[stream] >= 0 &&
		     fcntl(relay->outer[stream], F_SETFL, O_NONBLOCK) < 0))
			return error_errno(err, "cannot set up the command's streams");
	}
	return 0;
}

void relay_close_ends(int ends[RELAY_STREAMS])
{
	for (int stream = 0; stream < RELAY_STREAMS; stream++)
		fd_close(&ends[stream]);
}

void relay_take_terminal(struct relay *relay)
{
	struct termios raw = relay->cooked;

	cfmakeraw(&raw);
	relay->raw = relay->terminal && tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0;
}

void relay_resize(const struct relay *relay)
{
	struct winsize size;

	if (relay->terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
		ioctl(relay->outer[STDOUT_FILENO], TIOCSWINSZ, &size);
}

static bool is_holding(const struct relay *relay, int stream)
{
	return relay->held[stream].start < relay->held[stream].end;
}

/* Each stream reads while its buffer is empty, and then writes until it is empty again. */
static struct pollfd next_step(const struct relay *relay, int stream)
{
	bool writes = is_holding(relay, stream), inward = stream == STDIN_FILENO;
	int outer = relay->outer[stream];

	return (struct pollfd){ .fd = outer < 0 || writes == inward ? outer : stream,
				.events = writes ? POLLOUT : POLLIN };
}

/*
 * Reads or writes once, and returns false if no byte moved. When a stream ends, its outer end is
 * closed, which the command sees as the end of its input or as SIGPIPE.
 */
static bool take_step(struct relay *relay, int stream)
{
	__typeof__(relay->held[0]) *held = &relay->held[stream];
	int fd = next_step(relay, stream).fd;
	bool writes = is_holding(relay, stream);
	ssize_t moved = writes ? write(fd, held->bytes + held->start, held->end - held->start) :
				 read(fd, held->bytes, sizeof(held->bytes));

	if (moved > 0 && writes) {
		held->start += (size_t)moved;
	} else if (moved > 0) {
		held->start = 0;
		held->end = (size_t)moved;
	} else if (moved == 0 || (errno != EAGAIN && errno != EINTR)) {
		fd_close(&relay->outer[stream]);
	}
	return moved > 0;
}

int relay_until(struct relay *relay, int first, int second)
{
	for (;;) {
		struct pollfd awaited[RELAY_STREAMS + 2] = {
			[RELAY_STREAMS] = { .fd = first, .events = POLLIN },
			{ .fd = second, .events = POLLIN },
		};

		for (int stream = 0; stream < RELAY_STREAMS; stream++)
			awaited[stream] = next_step(relay, stream);
		poll(awaited, ARRAY_SIZE(awaited), -1);
		for (size_t i = RELAY_STREAMS; i < ARRAY_SIZE(awaited); i++)
			if (awaited[i].revents)
				return awaited[i].fd;
		for (int stream = 0; stream < RELAY_STREAMS; stream++)
			if (awaited[stream].revents)
				take_step(relay, stream);
	}
}

/* It does not wait for the end of a stream: a service of the stack could be holding that open. */
void relay_drain(struct relay *relay, int interrupt)
{
	for (int stream = STDOUT_FILENO; stream < RELAY_STREAMS; stream++) {
		while (relay->outer[stream] >= 0) {
			struct pollfd awaited[] = { { .fd = interrupt, .events = POLLIN },
						    next_step(relay, stream) };
			bool writes = is_holding(relay, stream);

			poll(awaited, ARRAY_SIZE(awaited), writes ? -1 : 0);
			if (awaited[0].revents)
				return;
			if (!take_step(relay, stream) && !writes)
				break;
		}
	}
}

void relay_release(struct relay *relay)
{
	if (relay->raw)
		tcsetattr(STDIN_FILENO, TCSADRAIN, &relay->cooked);
	relay->raw = false;
	relay_close_ends(relay->inner);
	relay_close_ends(relay->outer);
}
