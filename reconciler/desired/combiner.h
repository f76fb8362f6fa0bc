/*
 * Makes the whole desired state from a reading of the main branch, the reviews of its pull requests
 * and the decisions on the requests. The loop has one combiner. `paddock plan` copies it and gives
 * the copy another reading, so both get their desired state in the same way.
 */
#pragma once

#include "desired/decisions.h"
#include "desired/reviews.h"
#include "loop/alarm.h"

struct combiner {
	const struct tracker_context *context;
	struct reading *main; /* NULL until combiner_set_main(), as is `desired` */
	struct reviews *reviews;
	struct decisions *decisions;
	struct desired *desired;

	bool complete; /* `desired` was made with every review and decision that bears on it */
	bool behind;   /* `desired` lacks a review or a decision that has come in */
	struct alarm catch_up;
	void (*completed)(void *context); /* NULL unless this is a copy */
	void *completed_context;
};

struct combiner *combiner_new(const struct tracker_context *context);
/*
 * A combiner that starts with the other's reviews and decisions, and has no reading yet.
 * `completed` is called when a reader's reply has made it current, and may free it.
 */
struct combiner *combiner_copy(const struct combiner *other, void (*completed)(void *context),
			       void *context);
/* Takes NULL. */
void combiner_free(struct combiner *combiner);

/* Takes a reference to the reading, and calls combiner_update(). */
void combiner_set_main(struct combiner *combiner, struct reading *main);
/*
 * Makes `desired` anew from what is known, and has the readers work out what is not. Call it after
 * any change to the open pull requests or to the ledger's requests, once there is a reading.
 */
void combiner_update(struct combiner *combiner);
/* No review or decision that bears on `desired` is outstanding. */
bool combiner_is_current(const struct combiner *combiner);

/* Fails until there is a reading. */
int combiner_require_main(const struct combiner *combiner, struct error *err);
