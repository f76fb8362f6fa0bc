/*
 * The decision on each request in the ledger: the stacks that the main branch allows it, or why
 * there are none. A reader makes each decision, and again when the request's parent has changed.
 * Until then the request is `unsure`, so its stacks are not removed, unless the parent is gone.
 */
#pragma once

#include "desired/overrun.h"
#include "desired/reading.h"

/* All that a decision depends on, besides the host's file. */
struct grounds {
	char *id, *revision; /* of the request */
	char *parent; /* its parent's spec and repos, why there is none, or "" for the host */
};

struct decision {
	struct grounds grounds;
	struct map releases;  /* by the stack's name */
	json_t *digests;      /* of them: see reader/releases.h */
	struct error failure; /* FAULT_INPUT is a refusal; any other kind may pass */
	bool retry;	      /* the failure is to be tried again */
	struct overrun overrun;
};

/* `changed` is called after each decision that has been made. It may free the decisions. */
struct decisions *decisions_new(const struct tracker_context *context,
				void (*changed)(void *context), void *changed_context);
void decisions_free(struct decisions *decisions);
/* Gives new decisions all that the others know. */
void decisions_copy_from(struct decisions *decisions, const struct decisions *other);

/* Has the decisions that are due under this reading made, one after the other. */
void decisions_update(struct decisions *decisions, struct reading *main);
/* Makes those due that failed for a cause that may have passed. */
void decisions_retry(struct decisions *decisions);
/* Takes the releases that a new request was accepted with, under the present reading. */
void decisions_add(struct decisions *decisions, const struct stack_request *request,
		   struct map *releases, json_t *digests);
void decisions_forget(struct decisions *decisions, const char *name);

/* The last decision on the request, current or not; or NULL. */
const struct decision *decisions_last(const struct decisions *decisions,
				      const struct stack_request *request);
/* The same, but NULL while another is due. */
const struct decision *decisions_current(const struct decisions *decisions,
					 const struct stack_request *request);
bool decisions_are_current(const struct decisions *decisions);

/* Adds the requested stacks. One that has its name keeps it, even against the main branch. */
void decisions_add_to(const struct decisions *decisions, struct desired *desired);
