/*
 * The forms of plain values. Each comment gives the C type of the slot, and then the members of
 * struct type that the form uses.
 */
#pragma once

#include "spec/fields/field.h"

enum { PORT_MAX = 65535 };

extern const struct form form_text;	/* char *: `refine` and `pattern`, both optional */
extern const struct form form_number;	/* unsigned: `min` (at least 1), `max` */
extern const struct form form_duration; /* int64_t, in seconds: `min` (at least 1), `max` */
extern const struct form form_choice;	/* an enum: `names` */
extern const struct form form_set; /* struct strings, sorted, from one item or a list: as text */
/* int64_t: `parse`, `format`, `pattern`, `min` (at least 1), `max` */
extern const struct form form_amount;

extern const struct type type_directory; /* char *: a directory of a repository */
extern const struct type type_port;	 /* unsigned */

/* Reads text that is not null; NULL after reporting anything else. */
const char *field_text(const struct field_context *context, const struct yaml_node *node);

/* Tells whether the node is true or false, and if so sets `value`. */
bool field_is_flag(const struct yaml_node *node, bool *value);

/* For forms whose slot is a struct pairs. */
json_t *pairs_slot_to_json(const struct type *type, const void *slot);
void pairs_slot_release(const struct type *type, void *slot);

/* true or false, in a bool. */
extern const struct type type_flag;

/* For forms whose slot keeps the node as written. */
json_t *yaml_node_slot_to_json(const struct type *type, const void *slot);
void yaml_node_slot_release(const struct type *type, void *slot);
