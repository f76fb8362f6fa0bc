/*
 * Makes the whole desired state from a reading of the main branch, the reviews of its pull requests
 * and the decisions on the requests. The loop has one composer. `paddock plan` copies it and gives
 * the copy another reading, so both get their desired state in the same way.
 */
#pragma once

#include "desired/decisions.h"
#include "desired/reviews.h"
#include "loop/alarm.h"

struct composer {
	const struct tracker_context *context;
	struct reading *main; /* NULL until composer_set_main(), as is `desired` */
	struct reviews *reviews;
	struct decisions *decisions;
	struct desired *desired;

	bool complete; /* `desired` was made with every review and decision that bears on it */
	bool behind;   /* `desired` lacks a review or a decision that has come in */
	struct alarm catch_up;
	void (*completed)(void *context);
	void *completed_context;
};

struct composer *composer_new(const struct tracker_context *context);
/*
 * A composer that starts with the other's reviews and decisions, and has no reading yet.
 * `completed` is called when a reader's reply has made it current, and may free it.
 */
struct composer *composer_copy(const struct composer *other, void (*completed)(void *context),
			       void *context);
/* Takes NULL. */
void composer_free(struct composer *composer);

/* Takes a reference to the reading, and calls composer_update(). */
void composer_set_main(struct composer *composer, struct reading *main);
/*
 * Makes `desired` anew from what is known, and has the readers work out what is not. Call it after
 * any change to the open pull requests or to the ledger's requests, once there is a reading.
 */
void composer_update(struct composer *composer);
/* No review or decision that bears on `desired` is outstanding. */
bool composer_is_current(const struct composer *composer);

/* Fails until there is a reading. */
int composer_require_main(const struct composer *composer, struct error *err);
