/*
 * Adds to an observation what the stacks' launchers and forwarders have written to files: health,
 * the runs of cron services, and use. It also watches each sleeping stack for its next use.
 */
#pragma once

#include <systemd/sd-event.h>

#include "model/observed.h"
#include "node/systemd/host.h"

struct file_observer;

/* Called when a sleeping stack may be wanted, so that it is observed again. */
typedef void file_observer_handler(const char *stack, void *context);

/* The host must outlive it. */
struct file_observer *file_observer_new(const struct host *host, sd_event *loop,
					file_observer_handler *used, void *context);
void file_observer_free(struct file_observer *observer);

void file_observer_add(struct file_observer *observer, const char *stack,
		       struct observed_stack *seen);
