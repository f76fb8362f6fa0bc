/*
 * Notices that a oneshot unit was told to stop while its command ran, and how the command then
 * ended. Whoever stops it may have systemd forget it at once, so only the signals on the bus tell.
 */
#pragma once

#include "node/systemd/host.h"

struct stop_watch {
	bool stopped;
	int code, status; /* as waitid() gives them; `code` is 0 until the command has ended */

	const char *unit;
	char *path; /* the unit's, on the bus */
	sd_bus_slot *filter;
};

/* The watch, which must not move, is brought up to date whenever units_await() reads the news. */
int stop_watch_start(struct stop_watch *watch, struct host *host, const char *unit,
		     struct error *err);
void stop_watch_release(struct stop_watch *watch);
