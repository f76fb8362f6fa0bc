#include "desired/due_order.h"

void *due_order_first_waiting(const struct ledger *ledger, const struct map *due)
{
	const struct record *first = NULL;

	list_each (entry, ledger_records(ledger)) {
		const struct record *record = entry->value;
		const char *key = record->release->terms.origin.key;

		if (record->state == RECORD_WAITING && key && map_get(due, key) &&
		    (!first || record->queue_position < first->queue_position))
			first = record;
	}
	return first ? map_get(due, first->release->terms.origin.key) : NULL;
}
