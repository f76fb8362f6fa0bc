#include "model/checkpoint.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

enum { NAME_LENGTH_MAX = 64 };

static bool is_none(const void *checkpoint)
{
	return !((const struct checkpoint *)checkpoint)->id;
}

static const struct codec_field checkpoint_fields[] = {
	{ "id", &codec_hex, offsetof(struct checkpoint, id), CODEC_REQUIRED },
	{ "name", &codec_text, offsetof(struct checkpoint, name) },
	{ "taken_at", &codec_moment, offsetof(struct checkpoint, taken_at) },
	{ "revision", &codec_text, offsetof(struct checkpoint, revision) },
	{ "automatic", &codec_bool, offsetof(struct checkpoint, automatic) },
	{ "update", &codec_text, offsetof(struct checkpoint, update), CODEC_OMIT_EMPTY },
	{ "clone", &codec_clone, offsetof(struct checkpoint, clone), CODEC_OMIT_EMPTY },
	{ 0 },
};

const struct codec codec_checkpoint = { CODEC_STRUCT(checkpoint, checkpoint_fields),
					.is_null = is_none };
static const struct codec codec_checkpoint_list = { CODEC_LIST(&codec_checkpoint) };

static bool has_none(const void *slot)
{
	const struct checkpoints *checkpoints = slot;

	return checkpoints->count == 0 && !checkpoints->before_update.id &&
	       !checkpoints->replacement && !checkpoints->reset_to.snapshot;
}

static const struct codec_field checkpoints_fields[] = {
	{ "kept", &codec_checkpoint_list, offsetof(struct checkpoints, items) },
	{ "before_update", &codec_checkpoint, offsetof(struct checkpoints, before_update),
	  CODEC_OMIT_EMPTY },
	{ "replacement", &codec_hex, offsetof(struct checkpoints, replacement), CODEC_OMIT_EMPTY },
	{ "reset_to", &codec_clone, offsetof(struct checkpoints, reset_to), CODEC_OMIT_EMPTY },
	{ 0 },
};

const struct codec codec_checkpoints = { CODEC_STRUCT(checkpoints, checkpoints_fields),
					 .is_null = has_none };

static bool is_no_fork(const void *source)
{
	return !((const struct fork_source *)source)->copy;
}

static const struct codec_field fork_source_fields[] = {
	{ "copy", &codec_hex, offsetof(struct fork_source, copy), CODEC_REQUIRED },
	{ "clone", &codec_clone, offsetof(struct fork_source, clone) },
	{ "images", &codec_pairs, offsetof(struct fork_source, images) },
	{ 0 },
};

const struct codec codec_fork_source = { CODEC_STRUCT(fork_source, fork_source_fields),
					 .is_null = is_no_fork };

void checkpoint_copy(struct checkpoint *copy, const struct checkpoint *checkpoint)
{
	codec_copy(&codec_checkpoint, copy, checkpoint);
}

void checkpoint_release(struct checkpoint *checkpoint)
{
	codec_release(&codec_checkpoint, checkpoint);
}

int checkpoint_check_name(const char *name, struct error *err)
{
	size_t length = strspn(name, NAME_CHARACTERS);

	if (isalnum((unsigned char)*name) && !name[length] && length <= NAME_LENGTH_MAX)
		return 0;

	owned(char) shown = text_one_line(name);

	error_set(err, FAULT_USAGE, "'%.80s' cannot name a checkpoint", shown);
	return error_hint(err,
			  "use at most %d letters, digits, '.', '_' and '-', and begin with a "
			  "letter or a digit",
			  NAME_LENGTH_MAX);
}

const struct checkpoint *checkpoints_named(const struct checkpoints *checkpoints, const char *name)
{
	list_each (checkpoint, checkpoints)
		if (text_equal(checkpoint->name, name))
			return checkpoint;
	return NULL;
}

const struct checkpoint *checkpoints_find(const struct checkpoints *checkpoints, const char *id)
{
	list_each (checkpoint, checkpoints)
		if (text_equal(checkpoint->id, id))
			return checkpoint;
	return NULL;
}

char *checkpoints_unused_name(const struct checkpoints *checkpoints, const char *stem)
{
	char *name = text_copy(stem);

	for (unsigned number = 2; checkpoints_named(checkpoints, name); number++)
		text_move(&name, text_format("%s-%u", stem, number));
	return name;
}

void checkpoints_add(struct checkpoints *checkpoints, const struct checkpoint *checkpoint)
{
	struct checkpoint copy;

	if (checkpoints_find(checkpoints, checkpoint->id))
		return;
	checkpoint_copy(&copy, checkpoint);
	*list_add(checkpoints) = copy;
}

void checkpoints_remove(struct checkpoints *checkpoints, const char *id)
{
	size_t kept = 0;

	list_each (checkpoint, checkpoints) {
		if (text_equal(checkpoint->id, id))
			checkpoint_release(checkpoint);
		else
			checkpoints->items[kept++] = *checkpoint;
	}
	checkpoints->count = kept;
	if (text_equal(checkpoints->before_update.id, id))
		checkpoint_release(&checkpoints->before_update);
}

void checkpoints_list_surplus(const struct checkpoints *checkpoints, unsigned keep,
			      struct strings *ids)
{
	unsigned newer = 0;

	for (size_t i = checkpoints->count; i-- > 0;)
		if (checkpoints->items[i].automatic && ++newer > keep)
			strings_add(ids, checkpoints->items[i].id);
}

bool checkpoints_need_snapshot(const struct checkpoints *checkpoints, const char *snapshot)
{
	list_each (checkpoint, checkpoints)
		if (text_equal(checkpoint->clone.snapshot, snapshot))
			return true;
	return text_equal(checkpoints->before_update.clone.snapshot, snapshot) ||
	       text_equal(checkpoints->reset_to.snapshot, snapshot);
}

json_t *checkpoints_report(const struct checkpoints *checkpoints)
{
	json_t *list = json_array();

	list_each (checkpoint, checkpoints)
		json_array_append_new(list, json_pack("{so so so sb}", "name",
						      json_text(checkpoint->name), "taken_at",
						      json_moment(checkpoint->taken_at), "revision",
						      json_text(checkpoint->revision), "automatic",
						      checkpoint->automatic));
	return list;
}

void checkpoints_release(struct checkpoints *checkpoints)
{
	codec_release(&codec_checkpoints, checkpoints);
}

void fork_source_copy(struct fork_source *copy, const struct fork_source *source)
{
	codec_copy(&codec_fork_source, copy, source);
}

void fork_source_release(struct fork_source *source)
{
	codec_release(&codec_fork_source, source);
}
