/*
 * The marker that says whether a replica with `restart: on-failure` has exited with 0. It is kept
 * with the stack's data, so the command does not run again after a reboot or after sleep.
 *
 * An executor writes the first line, "VERSION FINGERPRINT", and the launcher adds a second.
 */
#pragma once

#include <stdbool.h>

/* The first line for a service with that fingerprint, for the caller to free. */
char *exit_marker_heading(const char *fingerprint);

/* For the launcher, which has the marker open for appending. Both take -1 for none. */
bool exit_marker_is_done(int marker);
void exit_marker_set_done(int marker);
