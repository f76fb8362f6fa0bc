/*
 * The stacks that users, agents and workflows ask for. A request counts because it is in the
 * ledger, which only this host writes; nothing that is pushed to the remote can make one.
 */
#pragma once

#include "desired/tracker.h"
#include "source/request.h"

struct requests *requests_new(struct tracker *tracker);
void requests_free(struct requests *requests);

/*
 * Adds their stacks, as that reading of the main branch bounds them. One that has its name keeps
 * it, even against the main branch.
 */
void requests_add_to(struct requests *requests, const struct desired *main,
		     struct desired *desired);
/* Withdraws those that can no longer be granted, or expired long ago. */
void requests_pass(struct requests *requests);

struct request_order {
	struct wish wish;
	const char *actor;
	const char *api_key;	       /* the id of the key that asks, or NULL */
	const char *revision;	       /* the commit with its sources; NULL for the main branch */
	const struct strings *parents; /* it must have one of these; NULL allows any, and none */
};

/* Commits the request, and adds the names of its stacks. The next pass makes it durable. */
int requests_submit(struct requests *requests, const struct request_order *order,
		    struct strings *stacks, struct error *err);
/* The same for withdrawing the request with that name, or with a stack of that name. */
int requests_withdraw(struct requests *requests, const char *name, const char *actor,
		      const char *why, struct strings *stacks, struct error *err);
/* Has a request take its sources from another commit, as part of the ledger's next commit. */
void requests_move(struct requests *requests, const char *name, const char *revision);

/* The id of the request that has that name, or that the stack follows from; or NULL. */
const char *requests_id(const struct requests *requests, const char *name);
/* Adds the stacks that follow from the request with that id. Call it once Git has been read. */
void requests_list_stacks(const struct requests *requests, const char *id, struct strings *names);
/* The id of the API key that asked for the stack, or made the request, of that name; or NULL. */
const char *requests_owner(const struct requests *requests, const char *name);
