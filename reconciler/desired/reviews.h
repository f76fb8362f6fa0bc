/*
 * The open pull requests, each with its review: what it means for this host under one reading of
 * the main branch. A reader works out each review, and again when the head or that branch moves.
 */
#pragma once

#include "desired/overrun.h"
#include "desired/reading.h"
#include "model/proposal.h"
#include "model/pull.h"

struct review {
	struct pull pull;
	char *main; /* the id of the reading that the rest follows from; NULL while one is due */
	struct proposal proposal; /* without `merged` */
	json_t *plan;	 /* the `stacks` of plan_between(); NULL on a conflict or a failure */
	char *failure;	 /* why it could not be read, or NULL */
	bool lacks_head; /* its head had not been fetched yet */

	/* The rest is only for reviews.c. */
	json_t *digests;      /* of the previews: see reader/releases.h */
	bool fails_again;     /* the failure follows from the head and the main branch alone */
	char *overrun_reason; /* how this head took the reader past its bounds, or NULL */
	struct overrun overrun;
};

struct reviews;

/* Pull request's key -> struct review. */
const struct map *reviews_all(const struct reviews *reviews);
/* It has been worked out for its present head, against the present main branch. */
bool review_is_current(const struct reviews *reviews, const struct review *review);

/* The rest is for the combiner. */

/* `changed` is called after each review that has been worked out. It may free the reviews. */
struct reviews *reviews_new(const struct tracker_context *context, void (*changed)(void *context),
			    void *changed_context);
void reviews_free(struct reviews *reviews);
/* Gives new reviews all that the others know. */
void reviews_copy_from(struct reviews *reviews, const struct reviews *other);

/* Takes the main repository's whole list of open pull requests. Failed reviews become due again. */
void reviews_set_open(struct reviews *reviews, const struct pulls *open);
/* The same for one of the host's `repos`. Returns whether anything has changed or become due. */
bool reviews_set_open_in(struct reviews *reviews, const char *repo, const struct pulls *open);
/* While they are paused, no review is begun. Call reviews_update() when the pause has ended. */
void reviews_set_paused(struct reviews *reviews, bool paused);
/*
 * Call it if the main repository's listed heads may be older than its main branch. Each of their
 * reviews that is due is then made without its head, and so keeps the previews that run, until the
 * next reviews_set_open().
 */
void reviews_forget_due_heads(struct reviews *reviews);
/* Has the reviews that are due under this reading worked out, one after the other. */
void reviews_update(struct reviews *reviews, struct reading *main);
/* The review of each pull request that may run is current. The others bear on no stack. */
bool reviews_are_current(const struct reviews *reviews);
/* Adds the previews, and marks as unsure the pull requests whose previews are not all known. */
void reviews_add_to(const struct reviews *reviews, struct desired *desired);
