/*
 * Accepting that missing files are lost for good, so that the next start makes them anew. Call
 * loss_assess() and then loss_accept(), while nothing of the stack runs. The stack goes on failing
 * until the second is complete, so both can be repeated after a crash.
 */
#pragma once

#include "model/record.h"

struct loss {
	struct strings names; /* of the expected files that are gone */
	bool of_state;	      /* /state is among them, or the snapshot that it rests on */

	/* Filled by loss_accept(). */
	bool from_snapshot; /* /state starts again from the parent's snapshot, and not empty */
	char *set_aside;    /* where a child's changes to a lost snapshot now are, or NULL */
};

/* Finds out what is lost, and leaves the incarnation's directory ready to take markers. */
int loss_assess(const char *data_dir, const struct record *record, struct loss *loss,
		struct error *err);
/*
 * Takes what is lost off the inventory. If /state is lost, the markers go too, since they say what
 * has run on it.
 */
int loss_accept(const char *data_dir, const struct record *record, struct loss *loss,
		struct error *err);
void loss_release(struct loss *loss);
