/*
 * A reading is what one commit declares, with its sources as the host's `repos` had them then. A
 * reader works it out, and it never changes afterwards.
 */
#pragma once

#include "desired/context.h"
#include "model/desired.h"

struct reading {
	unsigned references;
	char *id; /* the same for two readings of one commit, unless a repo changed in between */
	struct desired *declared;
	json_t *digests;  /* of its releases: see reader/releases.h */
	json_t *baseline; /* see reading_baseline() */
};

/* Both take NULL. reading_free() drops one reference. */
struct reading *reading_ref(struct reading *reading);
void reading_free(struct reading *reading);
DEFINE_OWNED(reading)

/* What a reader needs in order to judge something against this reading. The reading owns it. */
json_t *reading_baseline(struct reading *reading);

struct reading_order {
	enum reader reader;
	const char *commit;
	struct reading *last; /* the main branch so far, or NULL; only what differs is sent back */
	const char *ancestor; /* the commit that this one should follow from, or NULL */
	/* Exactly one of `reading` and `failure` is NULL. The job is freed when this returns. */
	void (*done)(struct reading *reading, bool follows, struct error *failure, void *context);
	void *context;
};

struct reading_job *reading_start(const struct tracker_context *context,
				  const struct reading_order *order);
/* Frees the job without calling `done`. Takes NULL. */
void reading_job_free(struct reading_job *job);
