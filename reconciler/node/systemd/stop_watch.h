/*
 * Notices that a oneshot unit was stopped while its command ran, and how the command then ended.
 * systemd may unload a stopped unit at once, so this can be learnt only from signals on the bus.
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

/* The watch must not move. It is updated whenever units_await() reads systemd's signals. */
int stop_watch_start(struct stop_watch *watch, struct host *host, const char *unit,
		     struct error *err);
void stop_watch_release(struct stop_watch *watch);
