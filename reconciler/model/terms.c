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

static int read_choice(const struct codec *codec UNUSED, const json_t *json, void *slot,
		       struct error *err)
{
	struct state_choice *choice = slot;

	choice->all = json_is_true(json);
	return choice->all ? 0 : codec_read(&codec_strings, json, &choice->directories, err);
}

static json_t *write_choice(const struct codec *codec UNUSED, const void *slot)
{
	const struct state_choice *choice = slot;

	return choice->all ? json_true() : json_from_strings(&choice->directories);
}

static void own_choice(const struct codec *codec UNUSED, void *slot)
{
	const struct state_choice original = *(struct state_choice *)slot;

	state_choice_copy(slot, &original);
}

static void release_choice(const struct codec *codec UNUSED, void *slot)
{
	strings_release(&((struct state_choice *)slot)->directories);
}

const struct codec codec_state_choice = { read_choice, write_choice, own_choice, release_choice };

static const struct codec_field capacity_fields[] = {
	{ "cpu_milli", &codec_int64, offsetof(struct capacity, cpu_milli) },
	{ "memory_bytes", &codec_int64, offsetof(struct capacity, memory_bytes) },
	{ "tasks", &codec_int64, offsetof(struct capacity, tasks) },
	{ "disk_bytes", &codec_int64, offsetof(struct capacity, disk_bytes) },
	{ 0 },
};

const struct codec codec_capacity = { CODEC_STRUCT(capacity, capacity_fields) };

static const struct codec_field terms_fields[] = {
	{ "origin", &codec_origin, offsetof(struct terms, origin) },
	{ "slice", &codec_unsigned, offsetof(struct terms, slice) },
	{ "own_digest", &codec_text, offsetof(struct terms, own_digest) },
	{ "checkout", &codec_bool, offsetof(struct terms, checkout), CODEC_OMIT_EMPTY },
	{ "is_check", &codec_bool, offsetof(struct terms, is_check), CODEC_OMIT_EMPTY },
	{ "max", &codec_unsigned, offsetof(struct terms, max) },
	/* This name is part of the stored format. It has nothing to do with storage. */
	{ "pool", &codec_capacity, offsetof(struct terms, shared_cap) },
	{ "state", &codec_state_choice, offsetof(struct terms, state) },
	{ "on_clone", &codec_strings, offsetof(struct terms, on_clone.argv) },
	{ "private_egress", &codec_strings, offsetof(struct terms, private_egress) },
	{ "url", &codec_text, offsetof(struct terms, url) },
	{ "restricted", &codec_bool, offsetof(struct terms, restricted) },
	{ 0 },
};

const struct codec codec_terms = { CODEC_STRUCT(terms, terms_fields) };

void terms_copy(struct terms *copy, const struct terms *terms)
{
	codec_copy(&codec_terms, copy, terms);
}

void terms_release(struct terms *terms)
{
	codec_release(&codec_terms, terms);
}

void terms_describe(const struct terms *terms, struct buffer *into)
{
	const struct capacity *shared = &terms->shared_cap;

	if (shared->cpu_milli || shared->memory_bytes || shared->tasks)
		buffer_printf(into, " pool=%" PRId64 ",%" PRId64 ",%" PRId64, shared->cpu_milli,
			      shared->memory_bytes, shared->tasks);
	list_each (address, &terms->private_egress)
		buffer_printf(into, " private=%s", *address);
	if (terms->url)
		buffer_printf(into, " url=%s", terms->url);
	if (terms->checkout)
		buffer_add_text(into, " checkout");
	if (terms->restricted)
		buffer_add_text(into, " restricted");
	/* So that a clone which failed is tried again once its script is put right. */
	list_each (word, &terms->on_clone.argv)
		buffer_printf(into, " on_clone=%s", *word);
}

json_t *capacity_to_numbers(const struct capacity *capacity)
{
	return codec_write(&codec_capacity, capacity);
}
