/*
 * The sandbox that a build runs in. It shares only the caps and the expiry with its stack, and has
 * a user, a holder and a proxy of its own. Nothing in it tells which stack or commit it is
 * for, since other stacks may use the result. Enter the host first.
 */
#pragma once

#include "node/services/task.h"

enum build_step {
	BUILD_STEP_COMMAND, /* runs `build.command` */
	BUILD_STEP_BASES,   /* lists the images that a Dockerfile reads */
	BUILD_STEP_IMAGE,   /* builds it, as root of a user namespace, and may make mounts */
	BUILD_STEP_UNPACK,  /* unpacks what that has written */
};

struct build_request {
	const struct record *record;
	const struct service *service; /* NULL for the stack's own build */
	const char *label;	       /* of its log */
	const struct pairs *secrets;   /* name -> value */
};

/*
 * Starts a step of a build in the workspace of storage/workspace.h. The stack's sandbox must be
 * prepared, and any earlier step's sandbox removed.
 */
int build_sandbox_start(struct host *host, const struct build_request *request,
			enum build_step step, struct task **out, struct error *err);
/* Ends whatever runs in it, and removes it. Succeeds if there is none. */
int build_sandbox_remove(struct host *host, const struct record *record, struct error *err);
