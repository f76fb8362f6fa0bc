/*
 * The reconciler: one thread on an event loop, which never waits for anything
 * but the local disk. Whatever happens only wakes it; each pass then looks at the
 * whole situation afresh, so no event can be missed or handled twice.
 *
 *	follower   fetches, and reads what Git declares
 *	reviews    works out each pull request's plan and previews
 *	requests   works out the stacks that users and agents ask for
 *	reporter   tells the forge of them, through the envoy
 *	queue      plans, commits "started", runs executors, commits their outcomes
 *	runs       has the personas of workflows take their turns, and lands the result
 *	lender     mints, replaces and revokes the stacks' GitHub tokens
 *	publisher  pushes the audit branch
 *	sweeper    finds what crashes left behind
 *	deputies   run commands and read logs for callers of the API
 *	collector  removes the images that no stack uses
 *	sync       answers those who wait for all that to settle
 *	vigil      answers those who wait only for their own stacks
 */
#pragma once

#include <systemd/sd-event.h>

#include "daemon/alarm.h"
#include "daemon/first_fetch.h"
#include "daemon/ledger.h"
#include "daemon/settings.h"
#include "git/remote.h"
#include "identity/keyring.h"
#include "plan/plan.h"
#include "spec/config.h"

/* What can be wrong with the reconciler itself. Each shows in `status` until it is over. */
enum trouble {
	TROUBLE_FETCH,
	TROUBLE_FORGE,
	TROUBLE_HEAD,
	TROUBLE_REPORT,
	TROUBLE_TOKEN,
	TROUBLE_PUSH,
	TROUBLE_RECORD,
	TROUBLE_RUNTIME,
	TROUBLE_COUNT
};

struct daemon {
	sd_event *loop;
	char *data_dir;
	int lock;
	const struct config *config;
	struct settings settings;
	struct remote remote;
	struct ledger *ledger;
	struct keyring *keyring;
	struct source_cache *cache;
	/* Both NULL until Git has been read. */
	struct desired *main;	 /* what the followed branch declares */
	struct desired *desired; /* that, the previews and the requests */
	struct first_fetch first_fetch;

	struct strings leftovers; /* what the sweeper has found and nothing has been done about */

	struct strings
		unrecorded; /* directories of data that no record accounts for; never touched */
	struct pairs storage_faults; /* see daemon/disk_monitor.h */

	struct host *host; /* both NULL while the runtime is lost */
	struct watch *watch;
	struct alarm reconnect;

	struct follower *follower;
	struct envoy *envoy;
	struct reviews *reviews;
	struct requests *requests;
	struct vigils *vigils;
	struct runs *runs;
	struct reporter *reporter;
	struct queue *queue;
	struct lender *lender;
	struct publisher *publisher;
	struct sweeper *sweeper;
	struct disk_monitor *disk_monitor;
	struct packer *packer;
	struct collector *collector;
	struct syncs *syncs;
	struct sessions *sessions;
	struct deputies *deputies;
	struct alarm pass;
	struct error troubles[TROUBLE_COUNT];
};

/* How a question that takes time is answered: exactly once, with a result or an error. */
struct reply {
	void (*send)(void *context, const json_t *result, const struct error *err);
	bool (*is_abandoned)(const void *context); /* whoever asked has hung up; or NULL */
	void *context;
};

/* Takes the data directory and the runtime. The config must outlive the daemon. */
int daemon_new(const char *data_dir, const struct config *config, struct daemon **out,
	       struct error *err);
/* Until SIGTERM or SIGINT. Then it ends what is under way and answers whoever waits. */
int daemon_run(struct daemon *daemon, struct error *err);
/* The stacks go on. */
void daemon_free(struct daemon *daemon);
DEFINE_OWNED(daemon)

/* Asks for a pass. Cheap, and many calls make one pass. */
void daemon_wake(struct daemon *daemon);
struct situation daemon_situation(const struct daemon *daemon);
/* Fails until the main branch has been read. */
int daemon_require_main(const struct daemon *daemon, struct error *err);
/* A stack's record; an unknown name is FAULT_MISSING. */
int daemon_record(const struct daemon *daemon, const char *stack, const struct record **record,
		  struct error *err);
/* Takes the error over as that trouble, logging it if it is new. NULL ends the trouble. */
void daemon_trouble(struct daemon *daemon, enum trouble trouble, struct error *err);

/* Takes the result. */
void reply_result(const struct reply *reply, json_t *result);
void reply_error(const struct reply *reply, const struct error *err);
void reply_stopping(const struct reply *reply);
