/*
 * The small files that belong with a stack's data, but are kept out of the stack's reach: the
 * markers of what has run on the data, and the `state` secrets that it may depend on. Every copy
 * of the data has them beside it, under the same names as in an incarnation's directory.
 */
#pragma once

#include "base/error.h"
#include "base/strings.h"

/* Copies them durably, over any of the same names. `markers` chooses among those; NULL is all. */
int companions_copy(const char *from, const char *to, const struct strings *markers,
		    struct error *err);
/* The same for some markers alone. */
int companions_copy_markers(const char *from, const char *to, const struct strings *markers,
			    struct error *err);
