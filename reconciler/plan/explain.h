/* Explains a plan to people: as JSON, and as text that is rendered from that JSON. */
#pragma once

#include "base/buffer.h"
#include "plan/plan.h"

/*
 * {revision, errors, unchanged: [NAME], stacks: [{name, action, reason, data, waits, from, to,
 * changes: [{name, change, reason}], grants: [TEXT], moved, obstacle, sources}]}. A change is
 * create, restart, run, start, update or remove; its reason names keys and never their values.
 * `moved` is the REPO@REF whose push leads to the action, `obstacle` says why a source cannot be
 * used, and model/promotion.h describes `sources`.
 */
json_t *plan_explain(const struct situation *situation, const struct plan *plan);
/* The same for one action: an item of `stacks`. */
json_t *action_explain(const struct situation *situation, const struct action *action);

void plan_render(const json_t *explained, struct buffer *text);
