/*
 * Tables that describe a struct as keys of a spec.
 *
 * One row per key drives reading, the JSON form, freeing, suggestions, the diff
 * and the JSON Schema. To add a key, add a member to the struct and a row to its
 * table. A zeroed member stands for an absent key and is left out of the JSON
 * form, so a new row changes no digest of a spec that does not use it.
 */
#pragma once

#include "spec/yaml/yaml_node.h"

/* The value that is being read: where its problems go, and what their messages call it. */
struct field_context {
	struct report *report;
	const char *name;   /* such as "service 'api'" or "'port' in service 'api'" */
	struct position at; /* of its key */
	bool partial; /* for finish(): a key was refused, so do not call another one missing */
};

struct type;

/*
 * The functions for one kind of value, such as text or a duration. `slot` is the member of the
 * struct that holds the value.
 */
struct form {
	/* Reports what is wrong, and leaves the slot fit for release() either way. */
	void (*read)(const struct type *type, const struct field_context *context,
		     const struct yaml_node *node, void *slot);
	/* NULL if the slot holds nothing. */
	json_t *(*to_json)(const struct type *type, const void *slot);
	json_t *(*schema)(const struct type *type);
	void (*release)(const struct type *type, void *slot); /* or NULL */
};

enum field_flags {
	FIELD_QUIET = 1 << 0,	 /* a running process need not be replaced when it changes */
	FIELD_INTERNAL = 1 << 1, /* Paddock sets and stores it; a file cannot have it */
};

struct field {
	const char *key;
	const struct type *type;
	size_t offset;
	unsigned flags;
	const char *help;
};

/* A key that other tools have, such as Compose, and that Paddock refuses with a hint. */
struct foreign_key {
	const char *key;
	const char *hint; /* what to write instead; NULL if this version does not support it */
};

/* What becomes of an inherited value when a child, or a stack with `extends`, gives one too. */
enum overlay {
	OVERLAY_WHOLE, /* it is replaced */
	OVERLAY_KEYS,  /* key by key, and null removes one */
	OVERLAY_CAPS,  /* key by key, and a child's null removes nothing */
};

/* A form with its parameters, such as a range. Each form's declaration lists those that it uses. */
struct type {
	const struct form *form;
	enum overlay overlay;
	int64_t min, max;
	const char *const *names; /* ended by NULL */
	const char *pattern;
	/* Checks text, and may rewrite it to its one canonical spelling. */
	int (*refine)(char **text, struct error *err);
	int (*parse)(const char *text, int64_t *amount, struct error *err);
	char *(*format)(int64_t amount);

	const struct field *fields;	   /* ended by an empty one */
	const struct foreign_key *foreign; /* the same, or NULL */
	const char *main_key;		   /* see form_abbreviated */
	/* Fills in defaults and checks keys against each other; some may have been refused. */
	void (*finish)(const struct field_context *context, const struct yaml_node *node,
		       void *object);

	const struct type *item;
	const char *noun;
	size_t item_size, item_offset;
};

/* A struct, written as a mapping: `fields`, `foreign`, `finish`. Keys `x-...` are skipped. */
extern const struct form form_object;
/*
 * The same, but a plain value stands for a mapping with only `main_key`. The JSON form is that
 * value too, unless another key is set.
 */
extern const struct form form_abbreviated;
/*
 * A list of structs that start with `char *name`, written as a mapping from names:
 * at most `max` of `item_size`, called `noun`, each with an `item` at `item_offset`.
 */
extern const struct form form_named;

/* Returns -1 if there was a problem. */
int type_read(const struct type *type, const struct field_context *context,
	      const struct yaml_node *node, void *slot);
/* Reads one key of the mapping that `context` describes, if it is there, into its member. */
void field_read(const struct field *field, const struct field_context *context,
		const struct yaml_node *mapping, void *object);
json_t *type_to_json(const struct type *type, const void *slot);
void type_release(const struct type *type, void *slot);
/* The type of a key's value in a mapping of this type; NULL if it is unknown, or plain text. */
const struct type *type_of_member(const struct type *type, const char *key);
/* True if the type is a mapping with fixed keys, and this key is not among them. */
bool type_lacks_key(const struct type *type, const char *key);
/* The mapping that a value of the type abbreviates, or else the node itself. The caller frees it.
 */
struct yaml_node *type_expand(const struct type *type, const struct yaml_node *node);
/* A complete JSON Schema for documents of this type. */
json_t *type_document_schema(const struct type *type, const char *title);

/* Reports that the node is not what is `expected`, such as "a list", and returns -1. */
int field_expected(const struct field_context *context, const struct yaml_node *node,
		   const char *expected);
/* Reports the error, with its hint, as a problem of the node. Returns -1. */
int field_failed(const struct field_context *context, const struct yaml_node *node,
		 const struct error *err);
