/* Columns of text, each as wide as its widest cell. */
#pragma once

#include "base/strings.h"

struct table {
	struct strings *items; /* the rows */
	size_t count;
};

/* Adds a row of the further arguments, none of which may be NULL. */
#define table_add(table, ...) strings_add_many(list_add(table), __VA_ARGS__)
void table_print(const struct table *table);
void table_release(struct table *table);
