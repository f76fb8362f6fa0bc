/* The list of what was taken from a stack to keep it within its bounds; see bounds.h. */
#pragma once

#include "base/strings.h"
#include "spec/yaml/yaml_node.h"

struct cuts {
	struct cut {
		struct strings path; /* the keys that lead to what was cut */
		char *message;	     /* names what was asked and what is allowed */
		const char *hint;    /* for a refusal: a constant, or NULL */
	} * items;
	size_t count;
};

/* The path is of keys, joined by dots. */
void cuts_add(struct cuts *cuts, const char *path, const char *format, ...) PRINTF_LIKE(3);
/* Gives the last cut a hint, which is not copied. */
void cuts_hint(struct cuts *cuts, const char *hint);
/* Reports each cut of something that the document itself asks for, at its key. */
void cuts_refuse(const struct cuts *cuts, const struct yaml_node *document, struct report *report);
void cuts_release(struct cuts *cuts);
