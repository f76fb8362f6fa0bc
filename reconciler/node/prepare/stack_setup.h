/* Setting up all that a stack needs before any of its services can run, and removing that again. */
#pragma once

#include "node/prepare/work.h"

/* Makes each part or brings it up to date: files, limits, the sandbox, credentials, egress. */
int stack_setup_make(struct work *work, struct error *err);
/* Removes every trace of the order's stack from the runtime. It needs no record, and keeps data. */
int stack_setup_remove(struct work *work, struct error *err);
/*
 * The first part of stack_setup_make(). It fails, with nothing stopped, if data is missing or does
 * not fit the disk cap. Otherwise it may stop the whole stack, to repair or convert the disk.
 */
int stack_setup_check(struct work *work, struct error *err);
