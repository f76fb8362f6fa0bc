/*
 * Tells cheaply whether the sites have to be collected again. A release never changes, so it is
 * enough to compare the addresses of the releases with those of the last time.
 */
#pragma once

#include "front/sites.h"

struct release;

/* Zeroed at first. */
struct site_inputs {
	/* Each is NULL or a reference, so that no other release can get its address. */
	struct release **items;
	size_t count;
	size_t recorded; /* how many of them are from records; the rest are desired */
	bool awaits_git, has_desired;
};

/* Remembers the sources, and returns true if they differ from those of the last call. */
bool site_inputs_note(struct site_inputs *inputs, const struct site_sources *sources);
void site_inputs_release(struct site_inputs *inputs);
