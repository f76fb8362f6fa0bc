/*
 * The standard streams of a command in a sandbox, and their translation to and from packets
 * (net/command_packets.h). Nothing here waits, and SIGPIPE must be ignored.
 *
 * The command never gets one of its caller's descriptors. With the caller's terminal, it could type
 * into root's shell, or go on reading after the user has left it. With a file, it could do more
 * than the redirection meant. So it gets pipes, or a terminal of its own.
 */
#pragma once

#include <poll.h>

#include "base/head_tail.h"
#include "model/terminal.h"
#include "net/command_packets.h"
#include "node/services/task.h"

enum {
	RELAY_STREAMS = 3,
	RELAY_INPUT_MAX = 256 << 10, /* the most input that may wait, and so the first credit */
};

struct relay {
	int inner[RELAY_STREAMS]; /* the command's standard descriptors */
	int outer[RELAY_STREAMS]; /* their other ends; -1 once finished, or if there is none */
	bool terminal;
	struct buffer input; /* what the command has not taken yet */
	bool input_ends;     /* after that */
	struct head_tail kept[RELAY_STREAMS];
};

#define RELAY_CLOSED \
	{ \
		.inner = { -1, -1, -1 }, .outer = { -1, -1, -1 } \
	}

/* Makes the streams, and starts the task on them. Release the relay even on failure. */
int relay_start(struct relay *relay, const struct host *host, const struct task_request *request,
		const struct terminal *terminal, struct task **task, struct error *err);
void relay_release(struct relay *relay);

/*
 * Acts on a packet from the caller. `task` is NULL once the command has ended. It fails for a
 * malformed packet, and for more input than may wait.
 */
int relay_accept(struct relay *relay, struct task *task, const struct packet *packet,
		 struct error *err);
/* What poll() is to wait for before the next call of relay_write_input(). */
struct pollfd relay_awaited_input(const struct relay *relay);
/* Gives the command input that waits. Returns how much it took, which is the credit to give. */
size_t relay_write_input(struct relay *relay);
/* Makes a packet of what `outer[stream]` has. False if that is nothing, for now or for good. */
bool relay_read_output(struct relay *relay, int stream, struct packet *packet);

/* Gives {stdin, stdout, stderr} for a transcript. What is typed at a terminal is left out. */
json_t *relay_transcript(const struct relay *relay);
