/*
 * The troubles that people have been told of. Comparing them with the present conditions gives one
 * notification for each change. It does no I/O, and reads no clock.
 */
#pragma once

#include "notify/conditions.h"

/* A cron service has one for as long as it exists, which holds its count of failed runs. */
struct incident {
	char *stack, *service; /* as in its condition */
	enum event event;
	bool of_upkeep;
	char *release;	      /* the one that was in trouble */
	unsigned recoveries;  /* how often it has recovered and come back, with that release */
	int64_t recovered_at; /* 0 while people know it as a trouble */
	int64_t well_since;   /* while its `recovered` is held back; else 0 */
	int64_t failed_runs;  /* those that are accounted for */
};

struct incidents {
	struct incident *items;
	size_t count;
};

/* One look at a stack, or at the main branch's specs. It borrows everything. */
struct observation {
	const char *stack; /* NULL for the specs */
	const struct conditions *conditions;
	int64_t now;

	/* Names what a failure would be a failure of, such as a digest. NULL if that is unknown. */
	const char *release;
	const char *running_release; /* the same for a failure of upkeep */
	const char *release_commit, *running_commit, *latest_commit;
	bool declared; /* Git asks for the stack */
	bool outdated; /* Git asks for another release than this one */
	bool stale;    /* systemd has yet to tell what runs, so the stack may only seem well */
};

extern const struct codec codec_incidents;

/* Adds what has to be sent. Returns whether anything that is stored has changed. */
bool incidents_update(struct incidents *incidents, const struct observation *seen,
		      struct notifications *news);
void incidents_release(struct incidents *incidents);
