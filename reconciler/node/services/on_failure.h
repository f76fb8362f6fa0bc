/*
 * `restart: on-failure`. After an exit with 0 the unit stays loaded, as a job's does, and a marker
 * (supervision/exit_marker.h) remembers that for when the unit is gone.
 *
 * The functions do nothing for a service that always restarts.
 */
#pragma once

#include "model/order.h"
#include "node/systemd/definition.h"

/*
 * Comes before each start. A service stays done, unless it has changed or `again` is set. Like a
 * job, one that a rollback brings back does not run again.
 */
int on_failure_prepare(const struct order *order, const struct record *record,
		       const struct service *service, unsigned replica, bool again,
		       struct error *err);
/* The marker's path, for the caller to free; or NULL. */
char *on_failure_marker_path(const char *data_dir, const struct record *record,
			     const struct service *service, unsigned replica);
void on_failure_define(const struct service *service, struct definition *definition);
