/*
 * Decides what to do next. Nothing in this folder reads a file, a clock or a socket, so the same
 * situation always gives the same plan, in the reconciler and in `paddock plan`.
 */
#pragma once

#include "plan/plan.h"

/* Fills an empty plan. */
void plan_make(const struct situation *situation, struct plan *plan);
