/* The files of a service's unit that its launcher opens as root, and keeps using in the sandbox. */
#pragma once

#include "supervision/cron_file.h"
#include "supervision/instance_file.h"
#include "supervision/settings.h"

struct unit {
	struct supervision settings;
	int64_t started_ms;
	struct instance_status state;
	/* Each is -1 where the unit has none. */
	int instance_file, exit_marker, cron_file, activity, notices, grace;
};

#define UNIT_INITIAL \
	{ \
		.instance_file = -1, .exit_marker = -1, .cron_file = -1, .activity = -1, \
		.notices = -1, .grace = -1 \
	}

/* A task has no settings, and neither has a forwarder. */
bool unit_is_supervised(const struct unit *unit);
/*
 * Opens the files that the settings name, and notes the start in them. The run of a cron service
 * waits here until its stack is awake.
 */
int unit_begin(struct unit *unit, struct error *err);
/* Writes `state` to the instance's file. */
void unit_save(const struct unit *unit);
/* Whether the stack is to stop at once; see SUPERVISION_GRACE. */
bool unit_must_hurry(const struct unit *unit);
/* Adds "SUBJECT TEXT" to the outcome of the action under way. */
void unit_add_notice(const struct unit *unit, const char *text);
void unit_release(struct unit *unit);
