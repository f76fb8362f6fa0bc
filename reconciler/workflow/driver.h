/*
 * Carries one run out. It asks run_next() what to do, starts that step, and tries a failed step
 * again. It holds nothing that a restart may not lose.
 */
#pragma once

#include "workflow/step.h"

/* The run is the ledger's, and must stay there for as long as the driver lives. */
struct driver *driver_new(const struct workflow_parts *parts, struct run *run);
/* Ends what is under way as interrupted. No reply of the forge may arrive afterwards. */
void driver_free(struct driver *driver);

/* Starts the next step, unless one is under way. With a `stop_reason`, it stops the run instead. */
void driver_pass(struct driver *driver, const char *stop_reason);
/* It is writing to the main branch or the forge, and cannot be stopped until that has ended. */
bool driver_is_delivering(const struct driver *driver);
/*
 * Ends the step under way as interrupted, and the run as stopped. It returns false instead if the
 * run may have landed, as after a crash or a lost reply. A later pass then stops it if it has not.
 */
bool driver_stop(struct driver *driver, const char *reason);
/* The step, while that is a persona's turn; otherwise NULL. */
struct run_step *driver_turn(struct driver *driver);
/* What it is doing, in words. */
const char *driver_activity(const struct driver *driver);
