/* The state of an import, and the helpers that all of its steps use. compose.c runs the steps. */
#pragma once

#include "compose/project.h"

/* One service that is being converted. */
struct compose_service {
	struct import *import;
	const char *old_name;
	char *name;
	struct position at;
	const struct yaml_node *node; /* in the Compose file */
	json_t *json;		      /* in the stack */
	bool is_job;
	char *source;		/* a directory of the checkout, or NULL */
	struct strings secrets; /* those that it uses */
};

/* What a conversion learns too late to use. It is then done again. */
struct findings {
	struct strings variables; /* the names in some `env`, which no secret can have */
	struct strings sensitive; /* credentials whose names do not show that */
};

struct imported_secret {
	char *name;
	char *identity; /* equal for two uses that mean the same value; it may hold that value */
	char *old_name, *file;
	unsigned line;
	bool optional;
};

struct import {
	struct project *project;
	struct findings *findings;
	struct problems notes; /* with lines as inputs.h numbers them */
	struct map services;   /* name in the Compose file -> struct compose_service */
	struct {
		struct imported_secret *items;
		size_t count;
	} secrets;
	struct strings host_names; /* of the services, and their aliases */

	/* For the remarks. */
	struct strings defaulted; /* variables whose default applies */
	struct strings emptied;	  /* directories that start empty in /state */
	struct strings rooted;	  /* services that are root although their file does not say so */
	struct strings
		covered; /* SERVICE:TARGET, where a build's context is mounted over its image */
	struct strings inactive; /* services that Compose would not start */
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
/* A new reference to a list of NAME=VALUE or a mapping, as a mapping. Anything else is empty. */
struct yaml_node *get_as_mapping(const struct compose_service *service,
				 const struct yaml_node *mapping, const char *key);

/* The object at a key, which is added if there is none. */
json_t *object_at(json_t *object, const char *key);
/* The keys of a mapping (or NULL) in the order of the file. */
void keys_in_order(const struct yaml_node *mapping, struct strings *keys);
/* Returns the valid name that is closest to the text, for the caller to free. */
char *name_from(const char *text);
