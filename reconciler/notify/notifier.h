/*
 * Tells the targets of the host's `notify` when a stack gets into trouble, and when it is well
 * again. After a pass it looks at the status of every stack, a few in each turn of the loop.
 */
#pragma once

#include "status/status.h"

/* The sources must outlive it. */
struct notifier *notifier_new(struct loop *loop, const struct status_sources *sources);
void notifier_free(struct notifier *notifier);
/* Only asks for a look. Does nothing on a host without targets. */
void notifier_pass(struct notifier *notifier);
