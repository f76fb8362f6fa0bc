/* Turns a request into its stacks, within what the main branch allows. */
#pragma once

#include "model/request.h"
#include "source/source.h"

/* What a caller asks for. The options overrule the spec. Any member may be NULL. */
struct request_input {
	const char *spec; /* YAML */
	const char *file; /* the name by which errors refer to the spec */
	const char *name, *parent, *ttl;
	const json_t *fork_of; /* in place of `spec`: the whole spec of a fork's origin */
};

/* Makes one document of the spec and the options. It invents a name if they give none. */
int request_parse(const struct request_input *input, struct yaml_node **out, struct error *err);
/* FAULT_DENIED unless the request names one of these parents. NULL allows any parent, and none. */
int request_check_parent(const struct stack_request *request, const struct strings *parents,
			 struct error *err);

struct request_query {
	struct repo *repo;
	const struct desired *main;
	const struct config *config;
	struct source_cache *cache;
};

/*
 * Adds a release for each stack of the request. One that is not allowed is FAULT_INPUT.
 *
 * A request that was accepted earlier is cut down when the limits tighten. A new one is refused
 * instead: for that, pass the document from request_parse() as `asked`, and its file.
 */
int request_resolve(const struct request_query *query, const struct stack_request *request,
		    const struct yaml_node *asked, const char *file, struct map *releases,
		    struct error *err);
