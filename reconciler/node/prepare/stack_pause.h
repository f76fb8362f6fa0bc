/* The pause (node/filesystem/pause.h) that freezes the processes of an order's stack. */
#pragma once

#include "node/caps/freezer.h"
#include "node/prepare/work.h"

struct stack_pause {
	struct pause pause; /* first, so that its functions can find the rest */
	struct work *work;
	struct freezer *freezer; /* while the stack is frozen */
	int64_t paused_ms;	 /* in all */
};

struct stack_pause stack_pause_for(struct work *work);
/* NULL if the stack does not run, and so needs none. */
struct pause *stack_pause_if_running(struct stack_pause *pause);
/* "in 40 ms; the stack was paused for 3 ms", for the caller to free. */
char *stack_pause_describe(const struct stack_pause *pause);
/* Also thaws the stack. */
void stack_pause_release(struct stack_pause *pause);
