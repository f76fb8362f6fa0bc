/* From a request to its stacks, under what the main branch allows. */
#pragma once

#include "model/request.h"
#include "source/source.h"

/* What a caller asks for. The options overrule the spec. Any member may be NULL. */
struct wish {
	const char *spec; /* YAML */
	const char *file; /* what its problems are to call it */
	const char *name, *parent, *ttl;
};

/* The wish as one document, with a new name if it has none. */
int wish_read(const struct wish *wish, struct yaml_node **out, struct error *err);

struct request_setting {
	struct repo *repo;
	const struct desired *main;
	const struct config *config;
	struct source_cache *cache;
};

/* A request as its basis and its revision make it, before any limit. Zeroed is not read yet. */
struct petition {
	struct stack *spec;
	struct pairs sources;
};

void petition_release(struct petition *petition);

/*
 * Adds a release for each stack of the request. It fills an empty petition, which is the
 * costly part, and good until the request's revision changes. A request that cannot be
 * granted is FAULT_INPUT.
 *
 * A request that stands is cut down when the limits tighten. A new one is refused instead:
 * for that, pass wish_read()'s document as `asked`, and its file.
 */
int request_grant(const struct request_setting *setting, const struct stack_request *request,
		  const struct yaml_node *asked, const char *file, struct petition *petition,
		  struct map *releases, struct error *err);
