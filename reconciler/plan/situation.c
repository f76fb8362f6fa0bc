#include "plan/situation.h"

struct release *situation_wanted(const struct situation *situation, const char *stack)
{
	return situation->desired ? map_get(&situation->desired->releases, stack) : NULL;
}

const char *situation_storage_fault(const struct situation *situation, const char *stack)
{
	return situation->storage_faults ? pairs_get(situation->storage_faults, stack) : NULL;
}
