#include "front/site_inputs.h"

#include "model/desired.h"
#include "model/record.h"

struct comparison {
	struct site_inputs *inputs;
	size_t position;
	bool differs;
};

static void note_release(struct comparison *comparison, struct release *release)
{
	struct site_inputs *inputs = comparison->inputs;
	size_t position = comparison->position++;

	if (position < inputs->count && inputs->items[position] == release)
		return;
	if (position == inputs->count)
		*list_add(inputs) = NULL;
	release_set(&inputs->items[position], release);
	comparison->differs = true;
}

/* Drops the releases that the sources no longer reach. */
static void drop_rest(struct comparison *comparison)
{
	struct site_inputs *inputs = comparison->inputs;

	while (inputs->count > comparison->position) {
		release_free(inputs->items[--inputs->count]);
		comparison->differs = true;
	}
}

bool site_inputs_note(struct site_inputs *inputs, const struct site_sources *sources)
{
	const struct site_inputs before = *inputs;
	const struct desired *desired = sources->desired;
	struct comparison comparison = { inputs };

	list_each (entry, sources->records) {
		const struct record *record = entry->value;

		if (record_is_removed(record))
			continue;
		note_release(&comparison, record->release);
		note_release(&comparison, record->fallback);
		/* A stack can start, or begin to end, with the release that it has. */
		note_release(&comparison, record_is_in_service(record) ? record->release : NULL);
	}
	inputs->recorded = comparison.position;
	if (desired)
		list_each (entry, &desired->releases)
			note_release(&comparison, entry->value);
	drop_rest(&comparison);
	inputs->awaits_git = sources->awaits_git;
	inputs->has_desired = desired != NULL;
	return comparison.differs || inputs->recorded != before.recorded ||
	       inputs->awaits_git != before.awaits_git || inputs->has_desired != before.has_desired;
}

void site_inputs_release(struct site_inputs *inputs)
{
	drop_rest(&(struct comparison){ inputs });
	free(inputs->items);
	*inputs = (struct site_inputs){ 0 };
}
