/*
 * The title and the body of a proposal's pull request. Paddock's own account opens that, so both
 * name who has proposed it, and the caller's words cannot pass for Paddock's.
 */
#pragma once

#include "base/error.h"

/* Refuses, as FAULT_USAGE, what does not fit. The body may be NULL. */
int pull_text_check(const char *title, const char *body, struct error *err);

/* The caller frees what these two return. */
char *pull_text_title(const char *title, const char *actor);
/* The caller's body is a block of code, in which a forge sees no mention, link or HTML. */
char *pull_text_body(const char *body, const char *actor, const char *stack, const char *host);
