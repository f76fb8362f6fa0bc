/*
 * Carries the caller's standard streams to and from a command in a sandbox.
 *
 * The command never gets a descriptor of the caller's. With the caller's
 * terminal it could type into root's shell, or keep reading after it has been
 * left; with a file, do more than the redirection meant. It gets pipes, or a
 * terminal of its own where the caller's input and output are both one.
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
	bool raw; /* the caller's terminal is, and `cooked` restores it */
	struct termios cooked;
	struct {
		char bytes[4096]; /* what a pipe that polls as writable takes without waiting */
		size_t start, end;
	} held[RELAY_STREAMS];
};

/* The inner ends belong to `owner`, who can thus open /dev/stdout. Release it even on failure. */
int relay_open(struct relay *relay, uid_t owner, struct error *err);
/* After a fork, each side closes the ends that are the other's. */
void relay_close_ends(int ends[RELAY_STREAMS]);
/* Lets every key through to the command's terminal, if it has one. */
void relay_take_terminal(struct relay *relay);
/* Gives that terminal the size of the caller's. */
void relay_resize(const struct relay *relay);

/* Copies until one of two descriptors is readable, and returns that one. */
int relay_until(struct relay *relay, int first, int second);
/* Copies the output that is left when the command has ended, unless `interrupt` gets readable. */
void relay_drain(struct relay *relay, int interrupt);
void relay_release(struct relay *relay);
