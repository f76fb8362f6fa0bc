/* The keys that say where a service is reached: `publish`, `ports` and `aliases`. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"
#include "spec/yaml/limits.h"

extern const struct type type_publish;	   /* struct publish */
extern const struct type type_extra_ports; /* struct extra_ports */
extern const struct type type_aliases;	   /* struct strings, sorted */

/*
 * A port that a service listens on: its `port`, or one of its `ports`. Its name is SERVICE for the
 * first and SERVICE-NAME for the others, and is unique in the stack. Units, socket files, URLs and
 * the record's host ports all go by that name.
 */
struct service_port {
	char name[2 * LIMIT_NAME_LENGTH + 2];
	const struct service *service;
	const struct extra_port *extra; /* NULL for its `port` */
	unsigned number;		/* inside the stack */
	struct publish publish;		/* with the default filled in */
};

struct service_ports {
	struct service_port *items;
	size_t count;
};

/* Both add to the list, which borrows from the stack. */
void service_ports_add(struct service_ports *ports, const struct service *service);
void service_ports_of_stack(struct service_ports *ports, const struct stack *stack);
/* Whether any port of the stack is published. */
bool stack_publishes(const struct stack *stack);
void service_ports_release(struct service_ports *ports);

/* False if the stack has no port of that name. */
bool stack_find_port(const struct stack *stack, const char *name, struct service_port *found);
/* Whether it asks for a certain port of the host: for that one, or with 0 for any. */
bool stack_picks_host_port(const struct stack *stack, unsigned number);

/* Adds the names that lead to the stack's own loopback: its services, their aliases, its links. */
void stack_host_names(const struct stack *stack, struct strings *names);
