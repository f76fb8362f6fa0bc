/*
 * The caller's side of POST /files/archive. A process of its own carries the stream, so that the
 * archive is a pipe that can simply be read or written.
 */
#pragma once

#include "cli/cli.h"

struct archive_stream {
	pid_t carrier; /* 0 in a zeroed one, which has no descriptors */
	int archive;   /* to write for the direction "in", and to read for "out" */
	int errors;    /* what paddock-fileops prints on standard error */
	int outcome;   /* a file with the JSON of PACKET_EXIT, once the carrier has ended */
};

int archive_stream_start(const struct invocation *cli, const char *stack, const json_t *body,
			 struct archive_stream *stream, struct error *err);
/* Closes the archive, and waits for the end. Fails if the stack's side did. Adds its warnings. */
int archive_stream_finish(struct archive_stream *stream, struct strings *warnings,
			  struct error *err);
/* Hangs up, if it has not finished. */
void archive_stream_release(struct archive_stream *stream);
