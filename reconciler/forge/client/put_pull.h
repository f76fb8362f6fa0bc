/* Keeps one open pull request for a branch, with a given title and body, on any kind of forge. */
#pragma once

#include "forge/client/forge.h"

struct put_pull {
	const struct new_pull *wanted;
	unsigned earlier;   /* the pull request that was last opened for the branch, or 0 */
	bool unless_closed; /* if that one is no longer open, no other is opened */
};

/*
 * Adds {number, url, updated} to the reply, or {number, closed: true} if nothing was opened. A pull
 * request that someone else has opened for the branch keeps its text.
 */
int put_pull(struct forge *forge, const struct put_pull *request, json_t *reply, struct error *err);
