/*
 * Regular expressions as `grep -E` reads them, with \d and \D, and without back-references. They
 * match bytes. Even a short one can take any amount of time and memory, so compile and match one
 * from outside only in a process that has bounds on both.
 */
#pragma once

#include "base/error.h"

struct pattern;

/* An invalid expression is FAULT_USAGE. */
int pattern_new(const char *expression, struct pattern **out, struct error *err);
void pattern_free(struct pattern *pattern);
DEFINE_OWNED(pattern)

/* Whether it matches anywhere in the text. */
bool pattern_matches(const struct pattern *pattern, const char *text);
