/* A member is one unit that runs a command of a spec: a replica of a service, or its `init`. */
#pragma once

#include "model/record.h"
#include "node/systemd/unit.h"

struct member {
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

/* The record and the service must outlive the member. Replica 0 is the service's `init`. */
void member_init(struct member *member, const struct record *record, const struct service *service,
		 unsigned replica);
void member_release(struct member *member);

bool member_is_current(const struct member *member, const struct unit *loaded);
/* True if the loaded unit was given another port than the member has now. */
bool member_has_moved(const struct member *member, const struct unit *loaded);

/* Defines the unit, which must be down or current, and asks for it to start. */
int member_start(struct host *host, const struct member *member, const char *source,
		 struct error *err);
/*
 * Defines a cron service's next runs. Its timer may be set and a run under way, if they are
 * current: this brings up to date what a fingerprint leaves out, such as `timeout` and the URLs.
 */
int member_define_runs(struct host *host, const struct member *member, const char *source,
		       struct error *err);
/* That, and then asks for the member's timer to start. */
int member_schedule(struct host *host, const struct member *member, const char *source,
		    struct error *err);
