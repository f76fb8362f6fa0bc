/*
 * Works out how a record changes when an action starts and when it ends; model/lifecycle.h has the
 * states. Like the planner, it does no I/O.
 */
#pragma once

#include "model/action.h"

/*
 * Returns the record that follows, for the caller to free, or NULL if there is none afterwards.
 * `record` is NULL for a new stack, and is the predecessor's when a provision takes over data.
 * Pass each action twice: with RESULT_STARTED before anything is done, and later with its outcome.
 *
 * For an interrupted action only its kind is needed, so that a reconciler which
 * finds an open operation at its start can close it.
 */
struct record *record_next(const struct record *record, const struct action *action,
			   const struct outcome *outcome, int64_t now);

/*
 * Applies record_next() to a map of records by record_key(), and adds to `touched`
 * the keys whose record was replaced, added or removed.
 */
void records_advance(struct map *records, const struct action *action,
		     const struct outcome *outcome, int64_t now, struct strings *touched);
