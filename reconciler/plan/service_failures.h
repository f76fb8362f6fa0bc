/*
 * Reporting the failures that happen between actions: a cron service's run that did not end well,
 * or an instance that became unhealthy. The machine keeps the last of each, and the record says
 * which one the trail has. So each is reported once, even if the reconciler was down when it
 * happened.
 */
#pragma once

#include "plan/stack_view.h"

/* Plans the report of one failure, if any is new. Returns whether it has. */
bool service_failures_plan(const struct stack_view *view);
/* Notes in the record that the action has reported one. */
void service_failures_note(struct record *record, const struct action *action);
/* Forgets those of the services that the record's release no longer has. */
void service_failures_drop_leftovers(struct record *record);
