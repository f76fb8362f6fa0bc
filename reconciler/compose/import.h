/* The state of an import, and the helpers that all of its steps use. compose.c runs the steps. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "compose/query.h"
#include "spec/yaml/problem.h"
#include "spec/yaml/yaml_node.h"

/* One service that is being converted. */
struct compose_service {
	struct import *import;
	const char *old_name;
	char *name;
	struct position at;
	const struct yaml_node *node; /* in the Compose file */
	json_t *json;		      /* in the stack */
	bool is_job;
};

struct import {
	const struct compose_query *query;
	const struct yaml_node *root;
	struct problems *notes;
	struct map services; /* name in the Compose file -> struct compose_service */
	struct pairs secrets;
	struct pairs secret_origins; /* secret -> its name in the Compose file */
	struct pairs variables; /* the names that some service gives a value, so no secret can */
	struct pairs defaulted; /* the variables whose default has been noted */
};

/* Adds a note that tells the user what was not converted. It starts with the service's name. */
void add_note(const struct compose_service *service, struct position at, const char *format, ...)
	PRINTF_LIKE(3);
/* Notes each key of the mapping that is none of the further arguments. */
#define note_other_keys(service, mapping, ...) \
	note_keys_except(service, mapping, (const char *const[]){ __VA_ARGS__, NULL })
void note_keys_except(const struct compose_service *service, const struct yaml_node *mapping,
		      const char *const *known);

/*
 * Sets a key of the service if a spec may have that value, and otherwise adds a note that says why
 * not. It asks the reader of specs, so the rules stay in spec/. It takes the reference to `value`,
 * and does nothing for NULL.
 */
bool set_if_valid(struct compose_service *service, const char *key, json_t *value,
		  struct position at);
/* Makes the same check and note, but sets nothing and leaves the reference with the caller. */
bool is_valid_value(const struct compose_service *service, const char *key, const json_t *value,
		    struct position at);

/* Returns a key's value if it is of that kind, and otherwise NULL. A wrong kind adds a note. */
const struct yaml_node *get_of_kind(const struct compose_service *service,
				    const struct yaml_node *mapping, const char *key,
				    enum yaml_node_kind kind);
/* Whether a key is written as true. */
bool get_flag(const struct yaml_node *mapping, const char *key);

/* The keys of a mapping (or NULL) in the order of the file. */
void keys_in_order(const struct yaml_node *mapping, struct strings *keys);
/* Returns the valid name that is closest to the text, for the caller to free. */
char *name_from(const char *text);
