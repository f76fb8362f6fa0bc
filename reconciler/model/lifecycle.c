#include "model/lifecycle.h"

#include <assert.h>

#include "base/text.h"

static const struct state_traits states[] = {
	[RECORD_PROVISIONING] = { PHASE_PROVISIONING, .live = true },
	[RECORD_PROVISION_FAILED] = { PHASE_FAILED, .live = true },
	[RECORD_READY] = { PHASE_READY, .live = true, .proven = true },
	[RECORD_REPAIR_FAILED] = { PHASE_FAILED, .live = true, .proven = true },
	[RECORD_UPDATING] = { PHASE_PROVISIONING, .live = true, .fallback = true },
	[RECORD_UPDATE_FAILED] = { PHASE_FAILED, .live = true, .fallback = true },
	[RECORD_ROLLING_BACK] = { PHASE_PROVISIONING, .live = true, .proven = true,
				  .fallback = true },
	[RECORD_ROLLBACK_FAILED] = { PHASE_FAILED, .live = true, .proven = true, .fallback = true },
	[RECORD_DESTROYING] = { PHASE_DESTROYING, .live = true },
	[RECORD_EXPIRING] = { PHASE_DESTROYING, .live = true },
	[RECORD_WAITING] = { PHASE_WAITING },
	[RECORD_EXPIRED] = { PHASE_EXPIRED },
	[RECORD_REMOVED] = { PHASE_REMOVED, .removed = true },
	[RECORD_ERASING] = { PHASE_DESTROYING, .removed = true },
};

static const char *const phase_names[] = {
	[PHASE_PROVISIONING] = "provisioning",
	[PHASE_READY] = "ready",
	[PHASE_FAILED] = "failed",
	[PHASE_DESTROYING] = "destroying",
	[PHASE_WAITING] = "waiting",
	[PHASE_REMOVED] = "removed",
	[PHASE_HELD] = "held",
	[PHASE_EXPIRED] = "expired",
	[PHASE_SLEEPING] = "sleeping",
};

const struct state_traits *record_state_traits(enum record_state state)
{
	assert(state < ARRAY_SIZE(states));
	return &states[state];
}

enum record_state record_state_after_failure(enum record_state state)
{
	switch (state) {
	case RECORD_PROVISIONING:
		return RECORD_PROVISION_FAILED;
	case RECORD_READY:
		return RECORD_REPAIR_FAILED;
	case RECORD_UPDATING:
		return RECORD_UPDATE_FAILED;
	case RECORD_ROLLING_BACK:
		return RECORD_ROLLBACK_FAILED;
	case RECORD_PROVISION_FAILED:
	case RECORD_REPAIR_FAILED:
	case RECORD_UPDATE_FAILED:
	case RECORD_ROLLBACK_FAILED:
	case RECORD_DESTROYING:
	case RECORD_EXPIRING:
	case RECORD_WAITING:
	case RECORD_EXPIRED:
	case RECORD_REMOVED:
	case RECORD_ERASING:
		break;
	}
	return state;
}

const char *phase_name(enum phase phase)
{
	return phase_names[phase];
}

bool phase_from_name(const char *name, enum phase *phase)
{
	int index = text_index(name, phase_names, ARRAY_SIZE(phase_names));

	if (index >= 0)
		*phase = (enum phase)index;
	return index >= 0;
}
