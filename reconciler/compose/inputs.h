/*
 * The files that an import has read. Their lines are numbered as if the files stood one after
 * another, so a position also tells which file a value came from after files have been merged.
 */
#pragma once

#include "compose/query.h"
#include "spec/yaml/yaml_node.h"

struct input {
	char *name;	 /* as the notes call it */
	char *directory; /* that its relative paths start from */
	unsigned lines_before;
};

struct inputs {
	struct input *items;
	size_t count;
	unsigned lines;
};

/* Returns the number to add to each of the file's lines. */
unsigned inputs_add(struct inputs *inputs, const char *name, const char *directory,
		    const struct buffer *contents);
/* Adds a Compose file, and gives its documents merged into one tree, for the caller to free. */
int inputs_add_yaml(struct inputs *inputs, const char *name, const char *directory,
		    const struct buffer *contents, struct yaml_node **root, struct error *err);
const struct input *inputs_find(const struct inputs *inputs, unsigned line);
/* The absolute form, without `.` and `..`, of a path that is written on that line. */
char *inputs_resolve(const struct inputs *inputs, unsigned line, const char *path);
void inputs_release(struct inputs *inputs);

/* What the notes call the file at an absolute path. */
const char *input_name(const struct compose_query *query, const char *path);
