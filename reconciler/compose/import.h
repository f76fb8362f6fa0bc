/* An import under way, and the means that all its steps share. */
#pragma once

#include "compose/compose.h"
#include "spec/yaml/yaml_node.h"

/* A service on its way. */
struct migrant {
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
	struct map services; /* name in the Compose file -> struct migrant */
	struct pairs secrets;
	struct pairs holders;	/* a secret's name -> the name in the Compose file that it is for */
	struct pairs variables; /* the names that some service gives a value, so no secret can */
	struct pairs defaulted; /* the variables whose default has been noted */
};

/* Tells the user what did not carry over. The text starts with the service's name. */
void note(const struct migrant *service, struct position at, const char *format, ...)
	PRINTF_LIKE(3);
/* Notes each key of the mapping that is none of the further arguments. */
#define note_other_keys(service, mapping, ...) \
	note_keys_except(service, mapping, (const char *const[]){ __VA_ARGS__, NULL })
void note_keys_except(const struct migrant *service, const struct yaml_node *mapping,
		      const char *const *known);

/*
 * Gives the service a key if a spec may have that value, and notes why not otherwise. So the
 * rules for a value stay in spec/. Takes the reference; NULL is nothing to carry.
 */
bool carry(struct migrant *service, const char *key, json_t *value, struct position at);
/* Only the first half of that, and the reference stays with the caller. */
bool is_acceptable(const struct migrant *service, const char *key, const json_t *value,
		   struct position at);

/* A key's value if it is of that kind. Any other is noted, and like none it gives NULL. */
const struct yaml_node *get_kind(const struct migrant *service, const struct yaml_node *mapping,
				 const char *key, enum yaml_node_kind kind);
/* Whether a key is written as true. */
bool get_flag(const struct yaml_node *mapping, const char *key);

/* The keys of a mapping (or NULL) in the order of the file. */
void keys_in_order(const struct yaml_node *mapping, struct strings *keys);
/* The nearest thing to the text that is a valid name, for the caller to free. */
char *name_from(const char *text);

/* The steps. Each carries over the keys that compose.c lists for it. */
void import_image(struct migrant *service, const char *stack);
void import_commands(struct migrant *service);
void import_environment(struct migrant *service);
void import_ports(struct migrant *service);
void import_volumes(struct migrant *service);
void import_dependencies(struct migrant *service);
void import_healthcheck(struct migrant *service);
void import_limits(struct migrant *service);

/* What those need to know about every service first. */
void survey_environment(const struct migrant *service);
void survey_dependencies(const struct migrant *service);
