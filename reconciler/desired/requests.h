/*
 * The stacks that users, agents and workflows have asked for. A request counts because it is in the
 * ledger, which only this host writes: nothing that is pushed to the remote can make one.
 * desired/submissions.h adds requests. This module finds, moves and withdraws them.
 */
#pragma once

#include "base/error.h"
#include "base/strings.h"

struct combiner;

struct requests *requests_new(struct combiner *combiner);
void requests_free(struct requests *requests);
/* Withdraws those that the main branch has refused, and those that expired long ago. */
void requests_pass(struct requests *requests);

/*
 * Withdraws the request with that name, or with a stack of that name, and adds the names of its
 * stacks. It is committed, and the next pass makes it durable.
 */
int requests_withdraw(struct requests *requests, const char *name, const char *actor,
		      const char *why, struct strings *stacks, struct error *err);
/* Has a request take its sources from another commit, as part of the ledger's next commit. */
void requests_move(struct requests *requests, const char *name, const char *revision);

/* The id of the request that has that name, or that the stack follows from; or NULL. */
const char *requests_id(const struct requests *requests, const char *name);
/* Adds the stacks that follow from the request with that id. */
void requests_list_stacks(const struct requests *requests, const char *id, struct strings *names);
/* The id of the API key that asked for the stack, or made the request, of that name; or NULL. */
const char *requests_owner(const struct requests *requests, const char *name);
/* The stack follows from a request that is being decided anew, so the desired state lacks it. */
bool requests_is_undecided(const struct requests *requests, const char *stack);
