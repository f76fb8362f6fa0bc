/*
 * The line in which runs that are signed off wait to land. Only the first has a check, so no
 * run's landing outdates another's check. The line is in the ledger, and holds over a restart.
 */
#pragma once

#include "workflow/step.h"

void line_enter(struct run_step *step);
/* A run that has to end, or to leave the line, before this one goes on; or NULL. */
const struct run *line_ahead(const struct run_step *step);
/*
 * Gives up the run's own stack if a check needs its room. Otherwise the runs in the line could hold
 * all the room that their checks need.
 */
void line_make_room(struct run_step *step);
