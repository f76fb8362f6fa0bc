/*
 * The time from the reconciler's start until it has read the main branch.
 *
 * A grant may have been withdrawn while the reconciler was down, so no stack is started at first.
 * But stacks must also come back without the remote. After a short wait they start, within what
 * the commit that was fetched last allows them.
 */
#pragma once

#include "desired/combiner.h"
#include "loop/reply.h"

struct first_fetch *first_fetch_new(const struct combiner *combiner);
/* Whoever still waits is told that the reconciler is stopping. */
void first_fetch_free(struct first_fetch *first_fetch);
/* Call it in each pass, before anything is planned. */
void first_fetch_pass(struct first_fetch *first_fetch);

/* No stack may start yet. */
bool first_fetch_is_awaited(const struct first_fetch *first_fetch);
/* Stops waiting for the remote, and has the commit that was fetched last read instead. */
void first_fetch_give_up(struct first_fetch *first_fetch);
/* That reading is under way. */
bool first_fetch_is_reading(const struct first_fetch *first_fetch);
/* What that commit declares, until the main branch has been read; or NULL. */
const struct desired *first_fetch_fallback(const struct first_fetch *first_fetch);

/* The main branch has been read and each request decided, or an attempt to read it has failed. */
bool first_fetch_has_ended(const struct first_fetch *first_fetch);
/* Answers with an empty result once it has ended. */
void first_fetch_wait(struct first_fetch *first_fetch, struct reply reply);
