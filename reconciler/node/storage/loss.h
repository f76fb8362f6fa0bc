/*
 * Accepting that missing files are lost for good, so that the next start makes them anew. Nothing
 * of the stack may run. Until the second step is complete the stack goes on failing, so both can
 * be taken again after a crash.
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
/* Takes it off the inventory. The markers go with the state that they describe. */
int loss_accept(const char *data_dir, const struct record *record, struct loss *loss,
		struct error *err);
void loss_release(struct loss *loss);
