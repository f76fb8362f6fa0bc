/*
 * A record is everything that Paddock has decided about one stack. It is
 * committed to the audit branch as stacks/NAME.json before anything acts on it,
 * and is enough to bring the stack back, or take it down, without the remote.
 */
#pragma once

#include "model/lifecycle.h"
#include "model/release.h"
#include "model/snapshot.h"

/* When an action ran, by the date in microseconds. It tells the action's log lines from others. */
struct span {
	int64_t started_us, ended_us; /* both 0 if unknown */
};

/* A release that failed as an update, and is not to be tried again unasked. */
struct failed_update {
	char *digest, *revision, *reason, *culprit;
	struct span attempt;
};

/* A removal that needs a person's word. Meanwhile the stack goes on as before. */
struct hold {
	char *reason;	 /* NULL without a hold */
	char *confirmed; /* the commit for which the word was given, or NULL */
};

/* What is still to do on the machine, after grants have been taken from a record's releases. */
enum restricting {
	RESTRICTING_NOTHING,
	RESTRICTING_IN_PLACE, /* the services may go on */
	RESTRICTING_BY_STOP,
};

struct ports {
	struct port {
		char *service;
		unsigned number;
	} * items;
	size_t count;
};

struct record {
	char *name;
	enum record_state state;
	/* What record_is_proven() said before RECORD_DESTROYING or RECORD_EXPIRING; else false. */
	bool ended_proven;
	char *reason;	     /* why it failed, or NULL */
	char *culprit;	     /* the log label that tells more, or NULL */
	struct span attempt; /* of the action that failed */
	/* This incarnation has been ready, so its files must be there. */
	bool was_ready;
	/* It has been a lasting stack, so its data is kept when it ends, even with a `ttl`. */
	bool was_lasting;
	enum restricting restricting;
	/* Why it may not run for now, or NULL. It keeps its data, and takes up no room. */
	char *suspended;

	/* Allotted once. Data and logs belong to the incarnation, not to the name. */
	char *incarnation;  /* hexadecimal */
	uid_t uid;	    /* also its group id */
	struct ports ports; /* of published services whose spec picks none */

	struct clone clone;
	/* Reference -> digest. A pin stays until a release without that reference is ready. */
	struct pairs images;

	int64_t ttl_began,
		expires;	 /* of a temporary stack: when its `ttl` began, and when it ends */
	uint64_t queue_position; /* its place in the order in which stacks get room */
	unsigned key_generation; /* how often its JWT root has been rotated */
	struct snapshots snapshots;

	struct release *release;  /* what runs, or is being brought up */
	struct release *fallback; /* while an update or rollback is open: the last that was */
	struct failed_update failed_update;
	struct pairs checks; /* as in the last outcome that had any, for this release */

	struct hold hold;
	int64_t kept_until; /* of a lasting stack, from the start of its removal: when its data goes
			     */
	char *former_name;  /* before its last rename, or NULL */

	struct strings stopped; /* "SERVICE/N" for each instance stopped on request */
	unsigned failures;	/* in a row; sets the back-off */
	int64_t retry_at;	/* when to try again after a failure; 0 is not unasked */
};

/* The user and group that a stack's builds run as. It is allotted together with the stack's. */
static inline uid_t builder_of(uid_t uid)
{
	return uid + 1;
}

struct record *record_copy(const struct record *record);
void record_free(struct record *record);
DEFINE_OWNED(record)

/* The loopback port of a published service, or 0. */
unsigned record_port(const struct record *record, const char *service);
/* Its URL, for the caller to free, or NULL. */
char *record_url(const struct record *record, const char *service);
/* The digest that is pinned for a service's image, or NULL. The service may be NULL. */
const char *record_image(const struct record *record, const struct service *service);
/* A reference has no digest or, for an action that tries again, only one that never worked. */
bool record_lacks_pin(const struct record *record, const char *reference, bool retry);
/* As release_fingerprint(), but it changes with the image's digest too. */
char *record_fingerprint(const struct record *record, const struct service *service);
bool record_is_stopped(const struct record *record, const char *service, unsigned replica);

/*
 * What it is filed under, for the caller to free: its name or, once it is removed,
 * NAME--INCARNATION, which can be no stack's name.
 */
char *record_key(const struct record *record);
/* The length of the name that such a key starts with. */
size_t record_key_name_length(const char *key);

/* The release could be an update of this stack: it has the same parent and origin. */
bool record_is_version_of(const struct record *record, const struct release *release);

/* The phase of its state. Status may show another, such as for a hold or a crash loop. */
enum phase record_phase(const struct record *record);
/* The stack has, or may have, something running on the machine. */
bool record_is_live(const struct record *record);
/* It is being destroyed, is expiring, or its kept data is being erased. */
bool record_is_ending(const struct record *record);
/* The record is only about kept data, and does not hold its name. */
bool record_is_removed(const struct record *record);
/* The record's release has been ready. */
bool record_is_proven(const struct record *record);
/* A rollback has begun, and has not succeeded yet. */
bool record_is_rolling_back(const struct record *record);
/* Aborts if the record's members contradict its state. */
void record_assert_valid(const struct record *record);

/* The port allotted to a service, or 0. */
unsigned ports_get(const struct ports *ports, const char *service);
void ports_add(struct ports *ports, const char *service, unsigned number);
void ports_release(struct ports *ports);
void hold_release(struct hold *hold);
void failed_update_release(struct failed_update *update);

/* JSON's null stands for an unknown span. */
json_t *span_to_json(struct span span);

json_t *record_to_json(const struct record *record);
int record_from_json(const json_t *json, struct record **out, struct error *err);
