#include "source/recorded.h"

#include "base/text.h"
#include "model/record.h"

/* An array, and not an object, since a thousand objects take 15 ms to write and to parse. */
static json_t *summarize(const struct record *record)
{
	const struct release *release = record->release;
	bool live = record_is_live(record);

	return json_pack("[sos?bbbbb]", record->name, json_text(release->revision),
			 release->spec->renamed_from, record->was_lasting, live,
			 record_is_removed(record), record->state == RECORD_WAITING,
			 live && !release->spec->parent && !record_is_ending(record));
}

static struct recorded_stack read_summary(const json_t *summary)
{
	return (struct recorded_stack){
		.name = text_copy(json_string_value(json_array_get(summary, 0))),
		.revision = text_copy(json_string_value(json_array_get(summary, 1))),
		.renamed_from = text_copy(json_string_value(json_array_get(summary, 2))),
		.was_lasting = json_is_true(json_array_get(summary, 3)),
		.live = json_is_true(json_array_get(summary, 4)),
		.removed = json_is_true(json_array_get(summary, 5)),
		.waiting = json_is_true(json_array_get(summary, 6)),
		.updatable = json_is_true(json_array_get(summary, 7)),
	};
}

json_t *recorded_stacks_summarize(const struct map *records)
{
	json_t *all = json_array();

	list_each (entry, records) {
		const struct record *record = entry->value;

		if (record->release->terms.origin.kind == ORIGIN_MAIN)
			json_array_append_new(all, summarize(record));
	}
	return all;
}

void recorded_stacks_from_json(const json_t *json, struct recorded_stacks *stacks)
{
	json_each (item, json)
		*list_add(stacks) = read_summary(item);
	list_each (stack, stacks)
		if (!stack->removed)
			map_put(&stacks->by_name, stack->name, stack);
}

void recorded_stacks_release(struct recorded_stacks *stacks)
{
	list_each (stack, stacks) {
		free(stack->name);
		free(stack->revision);
		free(stack->renamed_from);
	}
	free(stacks->items);
	map_release(&stacks->by_name);
	*stacks = (struct recorded_stacks){ 0 };
}

const struct recorded_stack *recorded_stacks_find(const struct recorded_stacks *stacks,
						  const char *name)
{
	return map_get(&stacks->by_name, name);
}
