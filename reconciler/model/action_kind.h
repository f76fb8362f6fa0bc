/*
 * The kinds of action that Paddock records, and one table that says what each of them is. Code
 * that treats a group of actions alike reads a column of that table.
 *
 * A new kind needs a constant here and a row in action_kind.c. The compiler then asks for its
 * effect on the record (plan/next.c) and on the machine (node/apply/apply.c).
 */
#pragma once

#include "model/codec.h"

enum action_kind {
	/* These four make the machine match the record; they differ in what they run again. */
	ACTION_PROVISION,
	ACTION_UPDATE,
	ACTION_ROLLBACK, /* runs no job, since the release that it returns to has run its own */
	ACTION_REPAIR,	 /* starts what should be running, and skips `verify` */

	/* The other actions on a stack's processes and data. */
	ACTION_RESTRICT, /* takes away what is no longer allowed, and runs none of the stack's code
			  */
	ACTION_RECREATE, /* accepts that data is missing, so that the stack may start without it */
	ACTION_VERIFY,
	ACTION_SERVICE, /* starts, stops or restarts one service */
	ACTION_SNAPSHOT,
	ACTION_RENEW,  /* moves the expiry, or lets an expired stack be provisioned again */
	ACTION_ROTATE, /* replaces the JWT root, and restarts what has read it */
	ACTION_DESTROY,
	ACTION_EXPIRE, /* destroys, but keeps a record so that the stack does not come back */
	ACTION_ERASE,  /* deletes the data that was kept of a removed stack */
	ACTION_SWEEP,  /* clears what no record accounts for, but never a stack's data */
	ACTION_PIN,    /* looks up the digests of images, as the first part of another action */

	/* These change only a record. */
	ACTION_WAIT,	/* queues a new stack for which there is no room */
	ACTION_ADMIT,	/* lets a suspended stack run again */
	ACTION_HOLD,	/* makes a removal wait for `paddock confirm` */
	ACTION_KEEP,	/* lifts a hold, since the stack is declared again */
	ACTION_CONFIRM, /* lets a held removal go ahead */

	/* These change no record. */
	ACTION_FOLLOW, /* accepts a commit that does not descend from the one before */
	ACTION_MINT,   /* issues a token */
	ACTION_REVOKE, /* revokes a GitHub token */
	ACTION_REQUEST,
	ACTION_WITHDRAW, /* drops a request */
	ACTION_RUN,	 /* starts or ends a run of a workflow */
	ACTION_TURN,	 /* a persona's turn in such a run */
	ACTION_SIGNOFF,
	ACTION_MERGE,
	ACTION_EXEC,
	ACTION_KEY,    /* creates or revokes an API key */
	ACTION_REJECT, /* reports a commit whose specs are invalid */
	ACTION_SHUTDOWN,
};

enum service_verb { VERB_START, VERB_STOP, VERB_RESTART };

/* How an action appears in the audit trail. */
enum recording {
	RECORDED_AS_ONE_COMMIT,
	RECORDED_AT_START_AND_END,
};

/* How much of an action may run while its start cannot be written to the audit trail. */
enum unrecorded {
	UNRECORDED_NOTHING,
	UNRECORDED_STOP_ONLY, /* the stack is stopped, and its data waits for the commit */
	UNRECORDED_ALL,
};

struct action_traits {
	const char *name; /* as the audit trail and the API spell it */
	enum recording recording;
	enum unrecorded unrecorded;
	bool has_executor;    /* a worker carries it out, from a `struct order` */
	bool ends_stack;      /* the stack is gone afterwards */
	bool urgent;	      /* it cancels the stack's operation under way, and has spare slots */
	bool starts_services; /* so it needs the release's secrets and images */
	bool restores; /* it starts only what has run before, so a lost credential cannot fail it */
	bool skips_checks; /* it starts services, but neither runs `verify` nor prunes old files */
	bool preemptible;  /* a stop or a newer commit cancels it, after a grace period */
	bool housekeeping; /* `paddock sweep` reports it */
};

/* The row of a kind. For ACTION_SERVICE it is the row of a start or a restart. */
const struct action_traits *action_kind_traits(enum action_kind kind);
/* The same, but stopping a service has a row of its own. Other kinds ignore the verb. */
const struct action_traits *action_verb_traits(enum action_kind kind, enum service_verb verb);

/* Short for the columns of the same names. */
const char *action_name(enum action_kind kind);
bool action_ends_stack(enum action_kind kind);
bool action_is_urgent(enum action_kind kind);

const char *verb_name(enum service_verb verb);
/* Both return false for an unknown name. */
bool action_from_name(const char *name, enum action_kind *kind);
bool verb_from_name(const char *name, enum service_verb *verb);

extern const struct codec codec_action_kind;
extern const struct codec codec_service_verb;
