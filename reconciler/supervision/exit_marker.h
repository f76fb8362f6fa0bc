/*
 * The marker that says whether a replica with `restart: on-failure` has exited with 0. It is kept
 * with the stack's data, so the command does not run again after a reboot or after sleep.
 *
 * An executor writes the line "VERSION FINGERPRINT". If the service was done before it changed,
 * "before VERSION FINGERPRINT" follows, for a rollback. The launcher adds the line "done".
 */
#pragma once

#include <stdbool.h>

/*
 * What the marker must hold when a service with that fingerprint starts, for the caller to free.
 * `present` is what it holds now, or NULL to have the command run in any case.
 */
char *exit_marker_for_start(const char *present, const char *fingerprint, bool rollback);

/* For the launcher, which has the marker open for appending. Both take -1 for none. */
bool exit_marker_is_done(int marker);
void exit_marker_set_done(int marker);
