/*
 * A record is everything that Paddock has decided about one stack. It is
 * committed to the audit branch as stacks/NAME.json before anything acts on it,
 * and is enough to bring the stack back, or take it down, without the remote.
 */
#pragma once

#include "model/backup.h"
#include "model/checkpoint.h"
#include "model/lifecycle.h"
#include "model/release.h"

/* When an action ran, in microseconds since the epoch. It selects the action's log lines. */
struct span {
	int64_t started_us, ended_us; /* both 0 if unknown */
};

/* The release of an update that failed. It is tried again only if a user asks for that. */
struct failed_update {
	char *digest, *revision, *reason, *culprit;
	struct span attempt;
};

/* A removal that waits for `paddock confirm`. Meanwhile the stack runs as before. */
struct hold {
	char *reason;	 /* NULL without a hold */
	char *confirmed; /* the commit for which it was confirmed, or NULL */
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
	char *former_name; /* before its last rename, or NULL */

	enum record_state state;
	/* In RECORD_DESTROYING and RECORD_EXPIRING: the release had been ready. Else false. */
	bool ended_proven;

	/* These four apply on top of the state, and are independent of each other. */
	struct hold hold;
	enum restricting restricting;
	char *suspended; /* why it is stopped until there is room, or NULL; it keeps its data */
	bool paused;	 /* Git neither updates nor removes it */

	struct release *release;  /* what runs, or is being brought up */
	struct release *fallback; /* during an update or a rollback: the last one that was ready */
	struct failed_update failed_update;
	struct pairs checks;	/* the results of this release's last `verify` */
	struct strings stopped; /* "SERVICE/N" for each instance that a user has stopped */
	/*
	 * "SERVICE/N" -> the moment of its last failure that the trail has; see
	 * plan/service_failures.h.
	 */
	struct pairs reported_failures;
	/* Image reference -> digest. A pin stays until a release without that image is ready. */
	struct pairs images;
	/* Those that its Dockerfiles were built from. Each stays as long as a pin would. */
	struct strings base_images;

	/* About the last failure. */
	char *reason;	     /* or NULL; in RECORD_WAITING, why there is no room */
	char *culprit;	     /* the label in the logs of what failed, or NULL */
	struct span attempt; /* when the action that failed ran */
	unsigned failures;   /* how many there were in a row, which sets the back-off */
	int64_t retry_at;    /* when to try again by itself; 0 if only a user's retry will */

	/*
	 * An incarnation is one life of a stack, from its provision until its data is erased. Data
	 * and logs belong to it, and not to the name.
	 */
	char *incarnation;	 /* a random id, in hexadecimal */
	uid_t uid;		 /* also its group id */
	struct ports ports;	 /* of published services whose spec picks none */
	uint64_t queue_position; /* stacks with lower ones get room first */
	unsigned key_generation; /* how often its JWT root has been replaced */

	struct pairs secret_generations; /* see model/secret_generations.h */

	/* About its data. */
	bool was_ready;	    /* the incarnation has been ready, so missing files are a loss */
	bool was_lasting;   /* it has run without a `ttl`, so its data is kept when it ends */
	int64_t kept_until; /* when kept data is erased; set as the removal starts */
	struct clone clone;
	struct snapshots snapshots;
	struct checkpoints checkpoints;
	char *fork_copy; /* the copy that a fork starts from, until it has been ready; or NULL */
	struct backup_history backups;

	/* Both are 0 for a lasting stack. */
	int64_t ttl_began;
	int64_t expires;
};

/* The user and group that a stack's builds run as. It is allotted together with the stack's. */
static inline uid_t builder_of(uid_t uid)
{
	return uid + 1;
}

struct record *record_copy(const struct record *record);
void record_free(struct record *record);
DEFINE_OWNED(record)

/* The loopback port of a published service, or with SERVICE-NAME of one of its `ports`; or 0. */
unsigned record_port(const struct record *record, const char *service);
/* Its URL, for the caller to free, or NULL. */
char *record_url(const struct record *record, const char *service);
/* The digest that is pinned for a service's image, or NULL. The service may be NULL. */
const char *record_image(const struct record *record, const struct service *service);
/* The image has to be looked up: it has no digest or, on a retry, one that never worked. */
bool record_lacks_pin(const struct record *record, const char *reference, bool retry);
/* As release_fingerprint(), but it changes with the image's digest too. */
char *record_fingerprint(const struct record *record, const struct service *service);
bool record_is_stopped(const struct record *record, const char *service, unsigned replica);

/*
 * The record's key in the ledger, for the caller to free. It is the name or, once the stack is
 * removed, NAME--INCARNATION, which is never a valid name.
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
/* It is live, and has not begun to end. */
bool record_is_in_service(const struct record *record);
/* The record is only about kept data, and does not hold its name. */
bool record_is_removed(const struct record *record);
/* The record's release has been ready. */
bool record_is_proven(const struct record *record);
/* A rollback has begun, and has not succeeded yet. */
bool record_is_rolling_back(const struct record *record);
/* The main branch declares it, and it is no child. */
bool record_can_be_backed_up(const struct record *record);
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
