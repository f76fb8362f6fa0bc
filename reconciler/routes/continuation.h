/* For a call that takes several steps: a reply that runs the next step, when one has succeeded. */
#pragma once

#include "routes/call.h"

/* What is kept of the call. */
struct continued_call {
	const struct route_parts *parts;
	char *stack; /* or NULL */
	const struct caller *caller;
	struct reply reply;
};

/* It must see to it that the call is answered. */
typedef void call_step(const struct continued_call *call, const json_t *result);

struct continued_call call_continued(const struct call *call);
/*
 * Copies the call. An error, or an operation whose result is not "ok", answers the call in place
 * of the step.
 */
struct reply continue_with(const struct continued_call *call, call_step *step);

/* Gives the failure that such a result stands for, if it does. */
int continuation_check(const struct route_parts *parts, const json_t *result,
		       const struct error *failure, struct error *err);

/*
 * The step after an action that has stopped the stack: answers as `sync` does, once it has settled.
 */
call_step answer_when_settled;
