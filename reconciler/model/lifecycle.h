/*
 * The states that a stack goes through, and the phases that users see of them. plan/transition.c
 * moves a record from one state to the next, when an action starts or ends:
 *
 *	WAITING -> PROVISIONING -> READY -> UPDATING -> READY
 *	                                    UPDATING -> ROLLING_BACK -> READY
 *	any of those -> DESTROYING -> REMOVED -> ERASING
 *	any of those but WAITING -> EXPIRING -> EXPIRED
 *
 * An action that fails leads to the _FAILED state beside the one that it ran in. A hold, a
 * suspension and a restriction can each apply in several states, so they are no states themselves.
 */
#pragma once

#include <stdbool.h>

enum record_state {
	/* No release has been ready yet. */
	RECORD_PROVISIONING,
	RECORD_PROVISION_FAILED,
	/* The record's release has been ready. */
	RECORD_READY,
	RECORD_REPAIR_FAILED, /* a repair or a restriction has failed, and is tried again */
	/* The record's release is new, and its fallback is the last one that was ready. */
	RECORD_UPDATING,
	RECORD_UPDATE_FAILED,
	/* The record's release is the fallback again. */
	RECORD_ROLLING_BACK,
	RECORD_ROLLBACK_FAILED,
	/* The stack is being stopped for good. If that fails, it stays here and is tried again. */
	RECORD_DESTROYING,
	RECORD_EXPIRING,
	/* Nothing of the stack runs. */
	RECORD_WAITING, /* it is queued for room, and has no data yet */
	RECORD_EXPIRED, /* the record is a tombstone: it keeps the stack from being provisioned */
	RECORD_REMOVED, /* the name is free, and the data is kept for a while */
	RECORD_ERASING, /* that data is being deleted */
};

/* The `phase` of a stack in `paddock status` and in the API. */
enum phase {
	PHASE_PROVISIONING,
	PHASE_READY,
	PHASE_FAILED,
	PHASE_DESTROYING,
	PHASE_WAITING,
	PHASE_REMOVED,
	PHASE_HELD, /* no state has this phase: status shows it for a removal that has to wait */
	PHASE_EXPIRED,
	PHASE_SLEEPING, /* nor this one: status shows it for a ready stack that is asleep */
};

struct state_traits {
	enum phase phase;
	bool live;     /* the stack has, or may have, something running on the machine */
	bool proven;   /* the record's release has been ready */
	bool fallback; /* the record has a fallback */
	bool removed;  /* the record is only about kept data, and does not hold its name */
};

/*
 * In RECORD_DESTROYING and RECORD_EXPIRING a record keeps the `proven` and the `fallback` of the
 * state before, so ask the record for those.
 */
const struct state_traits *record_state_traits(enum record_state state);

/* The state that follows when an action fails in this one. */
enum record_state record_state_after_failure(enum record_state state);

const char *phase_name(enum phase phase);
/* Returns false for an unknown name. */
bool phase_from_name(const char *name, enum phase *phase);
