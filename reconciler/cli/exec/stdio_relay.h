/* Copies between this process's standard streams and a socket of packets, for command_stream.h. */
#pragma once

#include <systemd/sd-event.h>

#include "base/json.h"

struct stdio_relay_options {
	int link;	  /* the socket */
	int signals;	  /* from stdio_relay_catch_signals() */
	sd_event *events; /* a loop that is kept running meanwhile, or NULL */
	bool terminal;	  /* the window's size is passed on */
	bool no_input, may_leave;
};

/* Blocks the signals that are passed on. Returns a descriptor to read them from, or -1. */
int stdio_relay_catch_signals(void);
/* `ended` gets the JSON of PACKET_EXIT, and stays NULL if the socket closes without one. */
int stdio_relay_run(const struct stdio_relay_options *options, json_t **ended, struct error *err);
