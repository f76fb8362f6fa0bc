/* The events that lead from one status to the next, in the format text/event-stream. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

void event_add(struct buffer *events, const char *name, const json_t *data);

/*
 * Has `after` share each stack that is unchanged with `before`. Comparing those again, as is done
 * for every listener, then costs nothing.
 */
void changes_share(const json_t *before, json_t *after);

/*
 * Adds `stack`, `gone` and `host` or, if `before` is NULL, `status`. Both list their stacks by
 * name. `texts` is an object, empty at first, in which each stack's text is kept for further calls.
 */
void changes_add(struct buffer *events, const json_t *before, const json_t *after, json_t *texts);
