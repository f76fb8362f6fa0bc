/*
 * The caller's side of a running command (net/command_packets.h): it passes this process's standard
 * streams, signals and window size on until the command has ended. The signals stay blocked
 * afterwards.
 */
#pragma once

#include "cli/cli.h"
#include "model/terminal.h"

struct command_stream_options {
	bool terminal; /* the command has one, so the caller's is in raw mode meanwhile */
	bool no_input; /* standard input is not read, and the command's ends at once */
	/* Ctrl-\, SIGHUP and SIGTERM end the stream instead, with `ended` as {state: "running"}. */
	bool may_leave;
};

/* What to ask for: a terminal if this process is in the foreground of one, for input and output. */
struct terminal command_stream_terminal(void);

/* Runs on a socket of packets, which it takes. `ended` gets the JSON of PACKET_EXIT. */
int command_stream_run(int link, const struct command_stream_options *options, json_t **ended,
		       struct error *err);
/* The same over the API: it first posts to a path below the stack, with an upgrade. */
int command_stream_call(const struct invocation *cli, const char *stack, const char *below,
			const json_t *body, const struct command_stream_options *options,
			json_t **ended, struct error *err);

/* Explains an unusual end on standard error. Returns the status to exit with, or -1. */
int command_report_end(const json_t *ended, struct error *err);
