#include "model/terms.h"

#include <inttypes.h>

#include "base/text.h"

bool state_choice_is_empty(const struct state_choice *choice)
{
	return !choice->all && choice->directories.count == 0;
}

bool state_choice_equal(const struct state_choice *a, const struct state_choice *b)
{
	return a->all == b->all && strings_equal(&a->directories, &b->directories);
}

void state_choice_copy(struct state_choice *copy, const struct state_choice *choice)
{
	*copy = (struct state_choice){ .all = choice->all };
	strings_extend(&copy->directories, &choice->directories);
}

json_t *state_choice_to_json(const struct state_choice *choice)
{
	return choice->all ? json_true() : json_from_strings(&choice->directories);
}

void state_choice_from_json(const json_t *json, struct state_choice *choice)
{
	choice->all = json_is_true(json);
	json_each (directory, json)
		if (json_is_string(directory))
			strings_add(&choice->directories, json_string_value(directory));
}

void terms_copy(struct terms *copy, const struct terms *terms)
{
	*copy = (struct terms){
		.slice = terms->slice,
		.own_digest = text_copy(terms->own_digest),
		.max = terms->max,
		.pool = terms->pool,
		.restricted = terms->restricted,
		.url = text_copy(terms->url),
	};
	origin_copy(&copy->origin, &terms->origin);
	state_choice_copy(&copy->state, &terms->state);
	strings_extend(&copy->on_clone.argv, &terms->on_clone.argv);
	strings_extend(&copy->private_egress, &terms->private_egress);
}

void terms_release(struct terms *terms)
{
	origin_release(&terms->origin);
	free(terms->own_digest);
	strings_release(&terms->state.directories);
	strings_release(&terms->on_clone.argv);
	strings_release(&terms->private_egress);
	free(terms->url);
	*terms = (struct terms){ 0 };
}

void terms_describe(const struct terms *terms, struct buffer *into)
{
	const struct capacity *pool = &terms->pool;

	if (pool->cpu_milli || pool->memory_bytes || pool->tasks)
		buffer_printf(into, " pool=%" PRId64 ",%" PRId64 ",%" PRId64, pool->cpu_milli,
			      pool->memory_bytes, pool->tasks);
	list_each (address, &terms->private_egress)
		buffer_printf(into, " private=%s", *address);
	if (terms->url)
		buffer_printf(into, " url=%s", terms->url);
	if (terms->restricted)
		buffer_add_text(into, " restricted");
	/* So that a clone which failed is tried again once its script is put right. */
	list_each (word, &terms->on_clone.argv)
		buffer_printf(into, " on_clone=%s", *word);
}

json_t *capacity_to_numbers(const struct capacity *capacity)
{
	return json_pack("{sI sI sI sI}", "cpu_milli", (json_int_t)capacity->cpu_milli,
			 "memory_bytes", (json_int_t)capacity->memory_bytes, "tasks",
			 (json_int_t)capacity->tasks, "disk_bytes",
			 (json_int_t)capacity->disk_bytes);
}

struct capacity capacity_from_numbers(const json_t *json)
{
	return (struct capacity){
		.cpu_milli = json_get_number(json, "cpu_milli"),
		.memory_bytes = json_get_number(json, "memory_bytes"),
		.tasks = json_get_number(json, "tasks"),
		.disk_bytes = json_get_number(json, "disk_bytes"),
	};
}

json_t *terms_to_json(const struct terms *terms)
{
	return json_pack("{so si so si so so so so so sb}", "origin",
			 origin_to_json(&terms->origin), "slice", (int)terms->slice, "own_digest",
			 json_text(terms->own_digest), "max", (int)terms->max, "pool",
			 capacity_to_numbers(&terms->pool), "state",
			 state_choice_to_json(&terms->state), "on_clone",
			 json_from_strings(&terms->on_clone.argv), "private_egress",
			 json_from_strings(&terms->private_egress), "url", json_text(terms->url),
			 "restricted", terms->restricted);
}

int terms_from_json(const json_t *json, struct terms *terms, struct error *err)
{
	terms->slice = (unsigned)json_get_number(json, "slice");
	terms->own_digest = text_copy(json_get_text(json, "own_digest"));
	terms->max = (unsigned)json_get_number(json, "max");
	terms->pool = capacity_from_numbers(json_object_get(json, "pool"));
	state_choice_from_json(json_object_get(json, "state"), &terms->state);
	json_get_strings(json, "on_clone", &terms->on_clone.argv);
	json_get_strings(json, "private_egress", &terms->private_egress);
	terms->url = text_copy(json_get_text(json, "url"));
	terms->restricted = json_get_flag(json, "restricted");
	return origin_from_json(json_object_get(json, "origin"), &terms->origin, err);
}
