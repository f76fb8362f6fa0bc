#include "node/services/relay.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "node/sandbox/directory.h"

static void close_ends(int ends[RELAY_STREAMS])
{
	for (int stream = 0; stream < RELAY_STREAMS; stream++)
		fd_close(&ends[stream]);
}

static int open_pipe(struct relay *relay, int stream)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	relay->inner[stream] = ends[stream != STDIN_FILENO];
	relay->outer[stream] = ends[stream == STDIN_FILENO];
	return 0;
}

static void resize(const struct relay *relay, uint16_t rows, uint16_t columns)
{
	if (relay->terminal)
		ioctl(relay->outer[STDOUT_FILENO], TIOCSWINSZ, &(struct winsize){ rows, columns });
}

/* `device` is the ptmx to get it from. */
static int open_terminal(struct relay *relay, const char *device, const struct terminal *terminal)
{
	const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
	int master = relay->outer[STDIN_FILENO] = open(device, flags);
	struct termios modes;

	relay->terminal = true;
	if (master < 0 || unlockpt(master) < 0 || tcgetattr(master, &modes) < 0 ||
	    (relay->outer[STDOUT_FILENO] = fcntl(master, F_DUPFD_CLOEXEC, 0)) < 0)
		return -1;
	for (int stream = 0; stream < RELAY_STREAMS; stream++)
		if ((stream != STDERR_FILENO || !terminal->separate_stderr) &&
		    (relay->inner[stream] = ioctl(master, TIOCGPTPEER, flags)) < 0)
			return -1;
	resize(relay, terminal->rows, terminal->columns);
	/* Without this, the erase key would take one byte off a character. */
	modes.c_iflag |= IUTF8;
	return tcsetattr(master, TCSANOW, terminal->modes ? terminal->modes : &modes);
}

/* A terminal is made in the sandbox's own /dev/pts, where the command can find it by its name. */
static int open_sandboxs_terminal(struct relay *relay, const struct host *host,
				  const struct record *record, const struct terminal *terminal,
				  struct error *err)
{
	pid_t holder = holder_pid(host, record->name, HOLDER_STACK);
	owned(char) inside = text_format("/proc/%d/root/dev/ptmx", holder);
	owned(char) device = host_path(host, inside);

	if (!holder)
		return sandbox_refuse_absent(host, record, err);
	if (open_terminal(relay, device, terminal) < 0)
		return error_errno(err, "cannot open a terminal");
	return 0;
}

int relay_start(struct relay *relay, const struct host *host, const struct task_request *request,
		const struct terminal *terminal, struct task **task, struct error *err)
{
	const uid_t owner = request->record->uid;
	struct task_request relayed = *request;

	if (terminal->wanted &&
	    open_sandboxs_terminal(relay, host, request->record, terminal, err) < 0)
		return -1;
	/* The stack's user owns the inner ends, so that the command can open /dev/stdout. */
	for (int stream = 0; stream < RELAY_STREAMS; stream++)
		if ((relay->inner[stream] < 0 && open_pipe(relay, stream) < 0) ||
		    fchown(relay->inner[stream], owner, owner) < 0 ||
		    (relay->outer[stream] >= 0 &&
		     fcntl(relay->outer[stream], F_SETFL, O_NONBLOCK) < 0))
			return error_errno(err, "cannot set up the command's streams");
	relayed.stdio = relay->inner;
	if (task_start(host, &relayed, task, err) < 0)
		return -1;
	close_ends(relay->inner);
	return 0;
}

void relay_release(struct relay *relay)
{
	close_ends(relay->inner);
	close_ends(relay->outer);
	buffer_release(&relay->input);
	for (int stream = 0; stream < RELAY_STREAMS; stream++)
		head_tail_release(&relay->kept[stream]);
}

static int accept_input(struct relay *relay, const struct packet *packet, struct error *err)
{
	if (relay->input_ends)
		return error_set(err, FAULT_USAGE, "the caller sent input after its end");
	if (relay->input.size + packet->size > RELAY_INPUT_MAX)
		return error_set(err, FAULT_USAGE,
				 "the caller sent more input than it had credit for");
	buffer_add(&relay->input, packet->payload, packet->size);
	if (!relay->terminal)
		head_tail_add(&relay->kept[STDIN_FILENO], packet->payload, packet->size);
	return 0;
}

/* The command sees a closed outer end as the end of its input, or as SIGPIPE. */
static void close_stream(struct relay *relay, int stream)
{
	relay->input_ends |= stream == STDIN_FILENO;
	if (stream != STDIN_FILENO || relay->input.size == 0)
		fd_close(&relay->outer[stream]);
}

int relay_accept(struct relay *relay, struct task *task, const struct packet *packet,
		 struct error *err)
{
	uint32_t number = 0;
	bool has_number = packet_get_number(packet, &number);

	switch (packet->kind) {
	case PACKET_INPUT:
		return accept_input(relay, packet, err);
	case PACKET_CLOSE:
		if (!has_number || number >= RELAY_STREAMS)
			break;
		close_stream(relay, (int)number);
		return 0;
	case PACKET_SIGNAL:
		if (!has_number || !packet_may_carry_signal(number))
			break;
		if (task)
			task_signal(task, (int)number);
		return 0;
	case PACKET_RESIZE:
		if (!has_number)
			break;
		resize(relay, (uint16_t)(number >> 16), (uint16_t)number);
		return 0;
	case PACKET_OUTPUT:
	case PACKET_ERRORS:
	case PACKET_CREDIT:
	case PACKET_EXIT:
		break;
	}
	return packet_refuse(packet, err);
}

struct pollfd relay_awaited_input(const struct relay *relay)
{
	return (struct pollfd){ relay->input.size > 0 ? relay->outer[STDIN_FILENO] : -1, POLLOUT };
}

size_t relay_write_input(struct relay *relay)
{
	struct pollfd awaited = relay_awaited_input(relay);

	if (awaited.fd < 0)
		return 0;

	ssize_t taken = write(awaited.fd, relay->input.data, relay->input.size);
	/* A full terminal that the command has closed gives EAGAIN for ever. */
	bool is_closed = taken < 0 && (errno != EAGAIN ||
				       (poll(&awaited, 1, 0) > 0 && (awaited.revents & POLLHUP)));

	if (taken > 0)
		buffer_consume(&relay->input, (size_t)taken);
	if (is_closed || (relay->input_ends && relay->input.size == 0))
		fd_close(&relay->outer[STDIN_FILENO]);
	return (size_t)MAX(taken, 0);
}

bool relay_read_output(struct relay *relay, int stream, struct packet *packet)
{
	if (relay->outer[stream] < 0)
		return false;

	ssize_t got = read(relay->outer[stream], packet->payload, sizeof(packet->payload));

	if (got == 0 || (got < 0 && errno != EAGAIN))
		fd_close(&relay->outer[stream]);
	if (got <= 0)
		return false;
	packet->kind = stream == STDOUT_FILENO ? PACKET_OUTPUT : PACKET_ERRORS;
	packet->size = (size_t)got;
	head_tail_add(&relay->kept[stream], packet->payload, packet->size);
	return true;
}

json_t *relay_transcript(const struct relay *relay)
{
	return json_pack("{so* so so}", "stdin",
			 relay->terminal ? NULL : head_tail_to_json(&relay->kept[STDIN_FILENO]),
			 "stdout", head_tail_to_json(&relay->kept[STDOUT_FILENO]), "stderr",
			 head_tail_to_json(&relay->kept[STDERR_FILENO]));
}
