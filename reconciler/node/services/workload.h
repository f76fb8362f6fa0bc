/*
 * A workload is one unit that runs a command from a spec: a replica of a service, or the service's
 * `init`.
 */
#pragma once

#include "model/record.h"
#include "node/systemd/unit.h"
#include "node/systemd/unit_name.h"

struct workload {
	const struct record *record;
	const struct service *service;
	unsigned replica;
	bool init;
	enum slot slot;
	/* Where it listens, or 0. If it overlaps, that is known once it is started or adopted. */
	unsigned port;

	char *unit;
	char *timer; /* of a cron service, or NULL */
	char *label; /* in the log */
	char *fingerprint;
	/*
	 * The description of the unit and of the timer. It holds the incarnation and the
	 * fingerprint, so comparing it tells whether a loaded unit is up to date.
	 */
	char *description;
};

/* The record and the service must outlive the workload. Replica 0 is the service's `init`. */
void workload_init(struct workload *workload, const struct record *record,
		   const struct service *service, unsigned replica);
/* For one that overlaps, before it is started. */
void workload_use_slot(struct workload *workload, enum slot slot);
void workload_release(struct workload *workload);

/* "service 'api/2'", "job 'migrate'" or "init of service 'db'", for the caller to free. */
char *workload_subject(const struct workload *workload);
bool workload_overlaps(const struct workload *workload);
bool workload_is_current(const struct workload *workload, const struct unit *loaded);
/* True if the loaded unit was given another port than the workload has now. */
bool workload_has_moved(const struct workload *workload, const struct unit *loaded);
/* True if the loaded unit was started as one that overlaps. */
bool workload_had_own_port(const struct unit *loaded);

/* Defines the unit, which must be down or current, and asks for it to start. */
int workload_start(struct host *host, struct workload *workload, const char *source,
		   struct error *err);
/*
 * Defines a cron service's next runs, while one may be under way. If the workload is current, its
 * timer may be set too. The call then updates what the fingerprint leaves out, such as `timeout`
 * and the URLs.
 */
int workload_define_runs(struct host *host, const struct workload *workload, const char *source,
			 struct error *err);
/* Does the same, and then asks for the timer to start. */
int workload_schedule(struct host *host, const struct workload *workload, const char *source,
		      struct error *err);
