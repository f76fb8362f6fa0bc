/*
 * The kinds of action that Paddock records, and one table that says what each of them is. Code
 * that treats a group of actions alike reads a column of that table.
 *
 * A new kind needs a row in ACTION_KINDS. The compiler then asks for its effect on the record
 * (plan/transition.c). If it has an executor, it also needs a row in node/apply/actions.c.
 */
#pragma once

#include "model/codec.h"

enum service_verb { VERB_START, VERB_STOP, VERB_RESTART };

/* How an action appears in the audit trail. */
enum recording {
	RECORDED_AS_ONE_COMMIT,
	RECORDED_AT_START_AND_END,
	/* Only afterwards, and only if it has gone wrong or cut something short. */
	RECORDED_IF_NOTABLE,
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
	bool copies_data;  /* it may take as long as a copy of all the stack's files */
	bool needs_awake;  /* a sleeping stack is woken for it */
	bool is_failure;   /* its one commit tells of something that has failed */
};

/* The usual ways in which an action is carried out. */
#define BY_EXECUTOR .recording = RECORDED_AT_START_AND_END, .has_executor = true
#define BY_QUIET_EXECUTOR \
	.recording = RECORDED_IF_NOTABLE, .unrecorded = UNRECORDED_ALL, .has_executor = true
#define BY_OTHER_MEANS .recording = RECORDED_AT_START_AND_END
#define BY_COMMIT .recording = RECORDED_AS_ONE_COMMIT

/* The table. A row is the constant of `enum action_kind`, and then its `struct action_traits`. */
/* clang-format off */
#define ACTION_KINDS(X) \
	/*** Four actions make the machine match the record, and differ in what they run. ***/ \
	X(ACTION_PROVISION, "provision", BY_EXECUTOR, .starts_services = true, \
	  .preemptible = true) \
	X(ACTION_UPDATE, "update", BY_EXECUTOR, .starts_services = true, .preemptible = true) \
	/* Runs no job, since the release that it returns to has run its own. */ \
	X(ACTION_ROLLBACK, "rollback", BY_EXECUTOR, .starts_services = true, .restores = true, \
	  .preemptible = true) \
	/* Starts what should be running, and skips `verify`. */ \
	X(ACTION_REPAIR, "repair", BY_EXECUTOR, .starts_services = true, .restores = true, \
	  .skips_checks = true, .preemptible = true) \
	\
	/*** The other actions on a stack's processes and data. ***/ \
	/* Takes away what is no longer allowed, and runs none of the stack's code. */ \
	X(ACTION_RESTRICT, "restrict", BY_EXECUTOR, .unrecorded = UNRECORDED_ALL, \
	  .urgent = true) \
	/* Accepts that data is missing, so that the stack may start without it. */ \
	X(ACTION_RECREATE, "recreate", BY_EXECUTOR) \
	X(ACTION_VERIFY, "verify", BY_EXECUTOR, .needs_awake = true) \
	/* Stops the services of a stack that is idle, and starts them again when it is used. */ \
	X(ACTION_SLEEP, "sleep", BY_QUIET_EXECUTOR, .preemptible = true) \
	X(ACTION_WAKE, "wake", BY_QUIET_EXECUTOR, .starts_services = true, .restores = true, \
	  .skips_checks = true, .preemptible = true) \
	/* Replaces every instance, as an update would. */ \
	X(ACTION_RESTART, "restart", BY_EXECUTOR, .starts_services = true, .restores = true, \
	  .skips_checks = true, .preemptible = true) \
	/* Starts, stops or restarts one service. */ \
	X(ACTION_SERVICE, "service", BY_EXECUTOR, .starts_services = true, .restores = true, \
	  .skips_checks = true, .preemptible = true, .needs_awake = true) \
	X(ACTION_SNAPSHOT, "snapshot", BY_EXECUTOR, .copies_data = true) \
	/* Takes a checkpoint, or deletes one. */ \
	X(ACTION_CHECKPOINT, "checkpoint", BY_EXECUTOR, .copies_data = true) \
	/* These two stop the stack, and choose the files that its next start puts in place. */ \
	X(ACTION_RESTORE, "restore", BY_EXECUTOR, .copies_data = true) \
	X(ACTION_RESET, "reset", BY_EXECUTOR, .copies_data = true) \
	/* These two copy the stack's files: for its forks to start from, and for a backup. */ \
	X(ACTION_FORK, "fork", BY_EXECUTOR, .copies_data = true) \
	X(ACTION_COPY, "copy", BY_EXECUTOR, .copies_data = true) \
	/* Sends such a copy, or the host's own files, to the restic repository. */ \
	X(ACTION_BACKUP, "backup", BY_OTHER_MEANS) \
	/* Moves the stack's files into the pool. */ \
	X(ACTION_MIGRATE, "migrate", BY_EXECUTOR, .copies_data = true) \
	/* Moves the expiry, or lets an expired stack be provisioned again. */ \
	X(ACTION_RENEW, "renew", BY_EXECUTOR) \
	/* Replaces the JWT root, and restarts what has read it. */ \
	X(ACTION_ROTATE, "rotate", BY_EXECUTOR, .starts_services = true, .restores = true, \
	  .skips_checks = true) \
	/* Restarts the services that use a secret to which `secret set` has given a new value. */ \
	X(ACTION_REFRESH, "refresh", BY_EXECUTOR, .starts_services = true, .restores = true, \
	  .skips_checks = true, .preemptible = true) \
	X(ACTION_DESTROY, "destroy", BY_EXECUTOR, .unrecorded = UNRECORDED_STOP_ONLY, \
	  .ends_stack = true, .urgent = true) \
	/* Destroys, but keeps a record so that the stack does not come back. */ \
	X(ACTION_EXPIRE, "expire", BY_EXECUTOR, .unrecorded = UNRECORDED_STOP_ONLY, \
	  .ends_stack = true, .urgent = true, .housekeeping = true) \
	/* Deletes the data that was kept of a removed stack. */ \
	X(ACTION_ERASE, "erase", BY_EXECUTOR, .ends_stack = true, .urgent = true, \
	  .housekeeping = true) \
	/* Clears what no record accounts for, but never a stack's data. */ \
	X(ACTION_SWEEP, "sweep", BY_EXECUTOR, .housekeeping = true) \
	/* Looks up the digests of images, as the first part of another action. */ \
	X(ACTION_PIN, "pin", BY_COMMIT, .has_executor = true) \
	\
	/*** These change only a record. ***/ \
	/* Queues a new stack for which there is no room. */ \
	X(ACTION_WAIT, "wait", BY_COMMIT) \
	/* Lets a suspended stack run again. */ \
	X(ACTION_ADMIT, "admit", BY_COMMIT) \
	/* Makes a removal wait for `paddock confirm`. */ \
	X(ACTION_HOLD, "hold", BY_COMMIT) \
	/* Lifts a hold, since the stack is declared again. */ \
	X(ACTION_KEEP, "keep", BY_COMMIT) \
	/* Lets a held removal go ahead. */ \
	X(ACTION_CONFIRM, "confirm", BY_COMMIT) \
	/* Keeps Git from updating or removing the stack, and lets it do so again. */ \
	X(ACTION_PAUSE, "pause", BY_COMMIT) \
	X(ACTION_RESUME, "resume", BY_COMMIT) \
	/* Report a cron service's run that has failed, and an instance that became unhealthy. */ \
	X(ACTION_CRON, "cron", BY_COMMIT, .is_failure = true) \
	X(ACTION_HEALTH, "health", BY_COMMIT, .is_failure = true) \
	\
	/*** These change no record. ***/ \
	/* Accepts a commit that does not descend from the one before. */ \
	X(ACTION_FOLLOW, "follow", BY_COMMIT) \
	/* Issues a token. */ \
	X(ACTION_MINT, "mint", BY_COMMIT) \
	/* Revokes a GitHub token. */ \
	X(ACTION_REVOKE, "revoke", BY_COMMIT) \
	X(ACTION_REQUEST, "request", BY_COMMIT) \
	/* Drops a request. */ \
	X(ACTION_WITHDRAW, "withdraw", BY_COMMIT) \
	/* Starts or ends a run of a workflow. */ \
	X(ACTION_RUN, "run", BY_COMMIT) \
	/* A persona's turn in such a run. */ \
	X(ACTION_TURN, "turn", BY_OTHER_MEANS) \
	X(ACTION_SIGNOFF, "signoff", BY_COMMIT) \
	/* A step of a run between its sign-off and its merge, such as the result of a check. */ \
	X(ACTION_LANDING, "landing", BY_COMMIT) \
	/* A turn has its stack serve its edits, or adds a fork of it to the run. */ \
	X(ACTION_TRY, "try", BY_COMMIT) \
	X(ACTION_MERGE, "merge", BY_OTHER_MEANS) \
	/* Pushes the commits of a checkout, and opens or updates their pull request. */ \
	X(ACTION_PROPOSE, "propose", BY_OTHER_MEANS) \
	X(ACTION_EXEC, "exec", BY_OTHER_MEANS) \
	/* Lets a caller reach a port inside the stack. */ \
	X(ACTION_FORWARD, "forward", BY_COMMIT) \
	/* Lets a person into the console, makes a link for that, or ends their sessions. */ \
	X(ACTION_SIGNIN, "signin", BY_COMMIT) \
	/* Lets an outsider into a private stack for a while, or takes that back. */ \
	X(ACTION_SHARE, "share", BY_COMMIT) \
	/* Creates or revokes an API key. */ \
	X(ACTION_KEY, "key", BY_OTHER_MEANS) \
	/* Writes a host secret's file, re-encrypts a line, or makes or retires a key for those. */ \
	X(ACTION_SECRET, "secret", BY_OTHER_MEANS) \
	/* Reports a commit whose specs are invalid. */ \
	X(ACTION_REJECT, "reject", BY_COMMIT) \
	X(ACTION_SHUTDOWN, "shutdown", BY_OTHER_MEANS, .unrecorded = UNRECORDED_ALL)
/* clang-format on */

#define ACTION_CONSTANT(constant, ...) constant,
enum action_kind { ACTION_KINDS(ACTION_CONSTANT) };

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
