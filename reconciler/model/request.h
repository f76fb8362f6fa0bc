/*
 * A stack that someone has asked for, kept as requests/NAME.yaml on the audit branch:
 * the stack's document, with who asked and when under `x-request`.
 */
#pragma once

#include "model/checkpoint.h"

#define REQUEST_DIRECTORY "requests/"
#define REQUEST_METADATA "x-request"

struct stack_request {
	char *name;
	char *id; /* distinguishes it from an earlier request of that name */
	char *actor;
	char *api_key;	/* the id of the actor's key, or NULL; a key's name can be reused */
	char *basis;	/* the commit of the main branch from which it inherits its parent's spec */
	char *revision; /* the commit that its sources come from */
	struct pairs commits; /* of its sources in other repositories, by ref_key() */
	json_t *document;
	bool checkout; /* see model/checkout.h */
	bool is_check; /* see struct terms */
	/* A fork's document is the whole spec of its origin, so it inherits nothing. */
	bool is_fork;
	char *fork_of; /* that origin's name; NULL if an earlier version has made the fork */
	struct fork_source fork; /* until the fork's provision has started */
};

void stack_request_free(struct stack_request *request);
DEFINE_OWNED(stack_request)

/* Where it is in the trail's tree, for the caller to free. */
char *stack_request_path(const char *name);

json_t *stack_request_to_json(const struct stack_request *request);
int stack_request_from_json(const json_t *json, struct stack_request **out, struct error *err);
