/*
 * The steps of `propose` that reach the remote: it looks at the branch, pushes to it if it is
 * absent or the stack's own, and has the forge open or update the pull request. After a crash or a
 * failure at any step, proposing again finishes the work.
 */
#pragma once

#include "routes/propose/proposing.h"

/* Takes over a call whose commits are in its quarantine, and finishes it now or later. */
void delivery_start(struct proposing *proposing);
