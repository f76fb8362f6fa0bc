/* A workload is one unit that runs a command of a spec: a replica of a service, or its `init`. */
#pragma once

#include "model/record.h"
#include "node/systemd/unit.h"

struct workload {
	const struct record *record;
	const struct service *service;
	unsigned replica;
	bool init;

	char *unit;
	char *timer; /* of a cron service, or NULL */
	char *label; /* in the log */
	char *fingerprint;
	/*
	 * Of the unit and the timer. It holds the incarnation and the fingerprint, so a
	 * loaded unit tells by itself whether it is up to date.
	 */
	char *description;
};

/* The record and the service must outlive the workload. Replica 0 is the service's `init`. */
void workload_init(struct workload *workload, const struct record *record,
		   const struct service *service, unsigned replica);
void workload_release(struct workload *workload);

bool workload_is_current(const struct workload *workload, const struct unit *loaded);
/* True if the loaded unit was given another port than the workload has now. */
bool workload_has_moved(const struct workload *workload, const struct unit *loaded);

/* Defines the unit, which must be down or current, and asks for it to start. */
int workload_start(struct host *host, const struct workload *workload, const char *source,
		   struct error *err);
/*
 * Defines a cron service's next runs. Its timer may be set and a run under way, if they are
 * current: this brings up to date what a fingerprint leaves out, such as `timeout` and the URLs.
 */
int workload_define_runs(struct host *host, const struct workload *workload, const char *source,
			 struct error *err);
/* That, and then asks for the workload's timer to start. */
int workload_schedule(struct host *host, const struct workload *workload, const char *source,
		      struct error *err);
