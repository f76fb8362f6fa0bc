/*
 * The order in which a stack's units stop: the reverse of `after`, with stores as late as that
 * allows. It is kept in the sandbox's directory, so a stop needs neither a spec nor Paddock:
 * stop_stack.sh reads it too, for paddock_stop.service and paddock_expiry@.service.
 *
 * systemd's After= would not do. A unit that another names stays loaded, so every update of a
 * store or a job would need a reload of all units, and so would a change of `after` itself.
 */
#pragma once

#include "model/record.h"
#include "node/stopping/dependencies.h"
#include "node/systemd/unit.h"

/* Records the order for the spec's services. The stack's sandbox must exist. */
int stop_order_write(const struct host *host, const char *stack, const struct stack *spec,
		     const struct dependencies *dependencies, struct error *err);
/* Adds the dependencies that were last written, if any were. */
int stop_order_read(const struct host *host, const char *stack, struct dependencies *dependencies,
		    struct error *err);
/*
 * Writes an order for each running stack that an earlier Paddock left without. Never asks systemd.
 */
int stop_order_adopt(const struct host *host, const struct map *records, struct error *err);
/* Starts paddock_stop.service, which stops the stacks in order when the machine shuts down. */
int stop_order_enable_at_shutdown(struct host *host, struct error *err);

/*
 * Comes before a stop of the whole stack, since a task may use any service. It keeps new tasks from
 * starting, sends SIGTERM to those that run, and waits for them for a limited time.
 */
void stop_order_end_tasks(struct host *host, const char *stack);
/* Stops these units of the stack in order, and waits for them. */
int stop_order_stop(struct host *host, const char *stack, const struct strings *units,
		    struct error *err);
/* Both of those for all stacks, side by side. Their slices stay. */
int stop_order_stop_all(struct host *host, struct error *err);
