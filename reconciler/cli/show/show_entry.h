/*
 * Prints the entries of a transcript as text. Nothing that a stack or its user wrote can move the
 * cursor or pass for an entry: control characters are escaped, and each such line is indented.
 */
#pragma once

#include "base/json.h"

/* `previous` is the entry that was printed last, or NULL. An end joins the start before it. */
void show_entry(const json_t *entry, const json_t *previous);
