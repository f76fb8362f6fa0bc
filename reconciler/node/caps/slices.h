/*
 * The systemd slices that stacks run in, and their caps. unit_name.h shows how they nest. All
 * children of one parent share a slice.
 *
 * Every cap is read back from the kernel, and it is an error if one is not in force there.
 */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"
#include "node/systemd/unit_name.h"

typedef int stacks_stopper(struct host *host, struct error *err);

/* Sets the caps of all stacks together. If they use more than a new cap, it calls `stop_stacks`. */
int slices_cap_host(struct host *host, const struct capacity *host_capacity,
		    stacks_stopper *stop_stacks, struct error *err);
/* Starts the slices above a stack and its own, or brings their caps up to date. */
int slices_prepare(struct host *host, const struct record *record,
		   const struct capacity *host_capacity, struct error *err);
/* The same, with these caps in place of the stack's own, and without waiting for siblings. */
int slices_prepare_with(struct host *host, const struct record *record, const struct capacity *caps,
			const struct capacity *host_capacity, struct error *err);
/*
 * The same for one replica of a service. `slice` gets its name, or is left alone if the service has
 * no caps of its own.
 */
int slices_prepare_replica(struct host *host, const struct record *record,
			   const struct service *service, unsigned replica, enum slot slot,
			   char **slice, struct error *err);
/*
 * Starts the slice of a build, with the stack's caps. The services that run meanwhile belong to an
 * earlier release, so the stack's own caps are raised where the record raises them, but are not
 * lowered yet.
 */
int slices_prepare_build(struct host *host, const struct record *record,
			 const struct capacity *host_capacity, struct error *err);
/* Fails if the stack, or it and its siblings together, have more tasks than their cap. */
int slices_check_tasks(const struct host *host, const struct record *record, struct error *err);

/* Stops the slices that match a glob and all that is in them, and forgets their caps. */
int slices_remove(struct host *host, const char *pattern, struct error *err);
/* Removes each slice that a parent's children shared, once none of them is left. */
int slices_remove_empty_of_children(struct host *host, struct error *err);
