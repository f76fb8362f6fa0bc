/*
 * Copies the caller's standard streams to and from a command in a sandbox.
 *
 * The command never gets one of the caller's descriptors. With the caller's terminal, it could type
 * into root's shell, or go on reading after the user has left it. With a file, it could do more
 * than the redirection meant. So it gets pipes, or a terminal of its own if the caller's input and
 * output are both terminals.
 */
#pragma once

#include <sys/types.h>
#include <termios.h>

#include "base/error.h"

enum { RELAY_STREAMS = 3 };

struct relay {
	int inner[RELAY_STREAMS]; /* the command's standard descriptors */
	int outer[RELAY_STREAMS]; /* their other ends; -1 once finished, or if there is none */
	bool terminal;
	bool raw; /* the caller's terminal is in raw mode; `cooked` restores it */
	struct termios cooked;
	struct {
		char bytes[4096]; /* a writable pipe takes this much at once */
		size_t start, end;
	} held[RELAY_STREAMS];
};

#define RELAY_CLOSED \
	{ \
		.inner = { -1, -1, -1 }, .outer = { -1, -1, -1 } \
	}

/*
 * `terminals` is the ptmx device to get a terminal from. The inner ends belong to `owner`, who can
 * thus open /dev/stdout. Release the relay even on failure.
 */
int relay_open(struct relay *relay, const char *terminals, uid_t owner, struct error *err);
/* After a fork, each side closes the ends that are the other's. */
void relay_close_ends(int ends[RELAY_STREAMS]);
/*
 * If the command has a terminal, puts the caller's into raw mode, so that every key reaches the
 * command.
 */
void relay_take_terminal(struct relay *relay);
/* Gives that terminal the size of the caller's. */
void relay_resize(const struct relay *relay);

/* Copies until one of two descriptors is readable, and returns that one. */
int relay_until(struct relay *relay, int first, int second);
/* Copies the output that is left when the command has ended, unless `interrupt` gets readable. */
void relay_drain(struct relay *relay, int interrupt);
void relay_release(struct relay *relay);
