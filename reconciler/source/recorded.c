#include "source/recorded.h"

#include "base/text.h"
#include "model/record.h"

static json_t *summarize(const struct record *record)
{
	const struct release *release = record->release;
	bool live = record_is_live(record);

	return json_pack("{ss so ss* sb sb sb sb sb}", "name", record->name, "revision",
			 json_text(release->revision), "renamed_from", release->spec->renamed_from,
			 "was_lasting", record->was_lasting, "live", live, "removed",
			 record_is_removed(record), "waiting", record->state == RECORD_WAITING,
			 "updatable", live && !release->spec->parent && !record_is_ending(record));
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
		*list_add(stacks) = (struct recorded_stack){
			.name = text_copy(json_get_text(item, "name")),
			.revision = text_copy(json_get_text(item, "revision")),
			.renamed_from = text_copy(json_get_text(item, "renamed_from")),
			.was_lasting = json_get_flag(item, "was_lasting"),
			.live = json_get_flag(item, "live"),
			.removed = json_get_flag(item, "removed"),
			.waiting = json_get_flag(item, "waiting"),
			.updatable = json_get_flag(item, "updatable"),
		};
}

void recorded_stacks_release(struct recorded_stacks *stacks)
{
	list_each (stack, stacks) {
		free(stack->name);
		free(stack->revision);
		free(stack->renamed_from);
	}
	free(stacks->items);
	*stacks = (struct recorded_stacks){ 0 };
}

const struct recorded_stack *recorded_stacks_find(const struct recorded_stacks *stacks,
						  const char *name)
{
	list_each (stack, stacks)
		if (!stack->removed && text_equal(stack->name, name))
			return stack;
	return NULL;
}
