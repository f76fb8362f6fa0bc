/*
 * Takes from the machine what the record no longer grants. It starts nothing of the stack, and
 * needs no room on the disk, so neither the stack's code nor its data can make it fail.
 */
#pragma once

#include "node/prepare/work.h"

int restrict_stack(struct work *work, struct error *err);
