/*
 * Has a run's stack serve the edits of the turn under way. They become a commit on no branch, and
 * the stack is updated to that as to any other, until the turn ends.
 */
#pragma once

#include "workflow/step.h"

/* Replies with {commit} once the stack's request has been moved there. */
int try_step_start(struct run_step *step, struct reply reply, struct error *err);
/* If a crash has left the stack on a tried commit, moves it back to the head and returns true. */
bool try_step_undo(struct run_step *step);
