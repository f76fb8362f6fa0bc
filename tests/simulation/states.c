/* A record moves only along the lifecycle's arrows, and each state survives being stored. */
#include "simulation.h"

#define BIT(state) (1U << (state))
#define ENDING (BIT(RECORD_DESTROYING) | BIT(RECORD_EXPIRING))

/* Where each state may lead under the same key. A removed record is filed under a new one. */
static const unsigned next_states[] = {
	[RECORD_WAITING] = BIT(RECORD_PROVISIONING) | BIT(RECORD_DESTROYING),
	[RECORD_PROVISIONING] = BIT(RECORD_READY) | BIT(RECORD_PROVISION_FAILED) | ENDING,
	[RECORD_PROVISION_FAILED] = BIT(RECORD_PROVISIONING) | ENDING,
	[RECORD_READY] = BIT(RECORD_UPDATING) | BIT(RECORD_REPAIR_FAILED) | ENDING,
	[RECORD_REPAIR_FAILED] = BIT(RECORD_READY) | BIT(RECORD_UPDATING) | ENDING,
	[RECORD_UPDATING] = BIT(RECORD_READY) | BIT(RECORD_UPDATE_FAILED) |
			    BIT(RECORD_ROLLING_BACK) | ENDING,
	[RECORD_UPDATE_FAILED] = BIT(RECORD_UPDATING) | BIT(RECORD_ROLLING_BACK) | ENDING,
	[RECORD_ROLLING_BACK] = BIT(RECORD_READY) | BIT(RECORD_ROLLBACK_FAILED) |
				BIT(RECORD_UPDATING) | ENDING,
	[RECORD_ROLLBACK_FAILED] = BIT(RECORD_ROLLING_BACK) | BIT(RECORD_UPDATING) | ENDING,
	[RECORD_DESTROYING] = 0,
	[RECORD_EXPIRING] = BIT(RECORD_EXPIRED),
	[RECORD_EXPIRED] = 0,
	[RECORD_REMOVED] = BIT(RECORD_ERASING),
	[RECORD_ERASING] = BIT(RECORD_REMOVED),
};

/* What all histories so far have reached. */
static unsigned arrows_taken[ARRAY_SIZE(next_states)];
static bool was_stored[ARRAY_SIZE(next_states)][2][2]; /* by state, proven and fallback */

void states_check_step(const struct simulation *simulation, enum record_state from,
		       enum record_state to)
{
	if (from == to)
		return;
	promise(simulation, next_states[from] & BIT(to), "a record follows its lifecycle");
	arrows_taken[from] |= BIT(to);
}

void states_check_stored(const struct simulation *simulation, const struct record *record)
{
	bool *checked =
		&was_stored[record->state][record_is_proven(record)][record->fallback != NULL];

	if (*checked)
		return;
	*checked = true;

	owned(json) stored = record_to_json(record);
	owned(record) read = NULL;
	scoped(error) err = { 0 };

	promise(simulation, record_from_json(stored, &read, &err) == 0,
		"a stored record can be read");

	owned(json) again = record_to_json(read);

	promise(simulation, read->state == record->state && json_equal(stored, again),
		"a record is read as it was stored");
}

bool states_are_covered(void)
{
	for (size_t state = 0; state < ARRAY_SIZE(next_states); state++)
		if (arrows_taken[state] != next_states[state])
			return false;
	return true;
}
