#include "ledger/transcript_store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "ledger/settings.h"
#include "model/layout.h"
#include "transcript/lines.h"
#include "transcript/room.h"

void transcript_store_stage(struct transcript_store *store, const struct transcript *transcript)
{
	owned(char) path = transcript_tree_path(transcript);
	owned(json) json = transcript_to_json(transcript);
	owned(char) text = json_pretty(json);

	trail_stage(store->trail, path, text);
}

static void stage_removal(struct transcript_store *store, const struct transcript *transcript)
{
	owned(char) path = transcript_tree_path(transcript);

	trail_stage(store->trail, path, NULL);
}

static void add(struct transcript_store *store, struct transcript *transcript)
{
	owned(char) id = text_format("%" PRIu64, transcript->id);

	map_put(&store->all, id, transcript);
	if (!transcript->ended)
		map_put(&store->live, transcript->stack, transcript);
}

struct transcript *transcript_store_begin(struct transcript_store *store,
					  const struct record *record, uint64_t operation)
{
	const struct origin *origin = &record->release->terms.origin;
	struct transcript *transcript = xalloc(sizeof(*transcript));

	*transcript = (struct transcript){ .id = operation,
					   .stack = text_copy(record->name),
					   .incarnation = text_copy(record->incarnation),
					   .api_key = text_copy(origin->api_key),
					   .requested = origin->kind == ORIGIN_REQUEST,
					   .of_preview = origin->kind == ORIGIN_PULL,
					   .began = clock_now(),
					   .digest = text_copy(DIGEST_OF_NOTHING) };
	transcript_add_part(transcript, transcript->began);
	add(store, transcript);
	return transcript;
}

static void list_side_files(const struct transcript_store *store,
			    const struct transcript *transcript, struct strings *paths)
{
	owned(char) masks = transcript_side_path(store->data_dir, transcript->incarnation,
						 TRANSCRIPT_MASKS);
	owned(char) patch = transcript_side_path(store->data_dir, transcript->incarnation,
						 TRANSCRIPT_PATCH);

	strings_add_many(paths, masks, patch);
}

/* Adds the paths of the first `count` parts. */
static void list_parts(const struct transcript_store *store, const struct transcript *transcript,
		       size_t count, struct strings *paths)
{
	for (size_t i = 0; i < count; i++) {
		owned(char) path = transcript_part_path(store->data_dir, transcript,
							&transcript->parts.items[i]);

		strings_add(paths, path);
	}
}

void transcript_store_end(struct transcript_store *store, struct transcript *transcript)
{
	stage_removal(store, transcript);
	map_remove(&store->live, transcript->stack);
	transcript->ended = clock_now();
	transcript_store_stage(store, transcript);
	list_side_files(store, transcript, &store->unused);
}

void transcript_store_rotate(struct transcript_store *store, struct transcript *transcript)
{
	const struct transcript_part *last = transcript_last_part(transcript);
	bool is_empty = transcript->count < last->first;
	bool is_old = clock_now() - last->began > store->keep_s;

	if (is_empty || (!is_old && room_find(&store->all, transcript) == ROOM_FOR_OUTPUT))
		return;
	if (transcript->parts.count > 1) {
		list_parts(store, transcript, 1, &store->unused);
		transcript_drop_oldest_part(transcript);
	}
	transcript_add_part(transcript, clock_now());
}

bool transcript_store_keeps(const struct transcript_store *store,
			    const struct transcript *transcript)
{
	return !transcript->ended || clock_now() - transcript->ended < store->keep_s;
}

size_t transcript_store_expire(struct transcript_store *store)
{
	size_t before = store->all.count;

	/* From the end, since each removal takes an entry out. */
	for (size_t i = before; i-- > 0;) {
		struct transcript *transcript = store->all.items[i].value;

		if (transcript_store_keeps(store, transcript))
			continue;

		owned(char) id = text_copy(store->all.items[i].key);

		stage_removal(store, transcript);
		list_parts(store, transcript, transcript->parts.count, &store->unused);
		transcript_free(map_remove(&store->all, id));
	}
	return before - store->all.count;
}

/* A stack that takes over data has the incarnation, and so the file, of one that has just ended. */
void transcript_store_note_written(struct transcript_store *store, const char *path, bool is_new)
{
	strings_add_once(&store->written, path);
	strings_remove(&store->unused, path);
	store->has_new_names = store->has_new_names || is_new;
}

static int sync_file(const char *path, struct error *err)
{
	owned_fd file = open(path, O_RDONLY | O_CLOEXEC);

	if (file < 0 ? errno != ENOENT : fdatasync(file) < 0)
		return error_errno(err, "cannot write '%s'", path);
	return 0;
}

int transcript_store_sync(struct transcript_store *store, struct error *err)
{
	int result = 0;

	list_each (path, &store->written)
		if (sync_file(*path, err) < 0)
			result = -1;
	if (store->has_new_names && directory_exists(store->directory) &&
	    directory_sync(store->directory, err) < 0)
		result = -1;
	strings_release(&store->written);
	store->has_new_names = false;
	return result;
}

static void remove_or_log(const char *path)
{
	scoped(error) err = { 0 };

	if (file_remove(path, &err) < 0)
		log_error(&err);
}

void transcript_store_remove_unused(struct transcript_store *store)
{
	list_each (path, &store->unused)
		remove_or_log(*path);
	strings_release(&store->unused);
}

/* Only an old file goes, since the trail may be one from a backup, which lacks recent stacks. */
static void remove_strays(const struct transcript_store *store)
{
	scoped(strings) paths = { 0 };
	scoped(strings) names = { 0 };
	scoped(map) used = { 0 };
	scoped(error) err = { 0 };

	list_each (entry, &store->all) {
		const struct transcript *transcript = entry->value;

		list_parts(store, transcript, transcript->parts.count, &paths);
		if (!transcript->ended)
			list_side_files(store, transcript, &paths);
	}
	list_each (path, &paths)
		map_put(&used, path_name(*path), *path);
	if (directory_list(store->directory, &names, &err) < 0)
		log_error(&err);
	list_each (name, &names) {
		owned(char) path = layout_path(store->directory, *name);
		struct stat status;

		if (!map_get(&used, *name) && stat(path, &status) == 0 &&
		    clock_now() - status.st_mtime > store->keep_s)
			remove_or_log(path);
	}
}

static void resume(struct transcript_store *store, struct transcript *transcript,
		   const struct record *record)
{
	scoped(error) err = { 0 };

	if (lines_drop_uncommitted(store->data_dir, transcript, &err) < 0)
		log_error(&err);
	/* An earlier version of Paddock, which knows no transcripts, may have ended the stack. */
	if (!record || !record_is_live(record) ||
	    !text_equal(record->incarnation, transcript->incarnation))
		transcript_store_end(store, transcript);
}

static int load(struct transcript_store *store, const char *text, const struct map *records,
		struct error *err)
{
	struct transcript *transcript = NULL;
	owned(json) json = NULL;

	if (json_parse(text, strlen(text), &json, err) < 0 ||
	    transcript_from_json(json, &transcript, err) < 0)
		return -1;
	add(store, transcript);
	if (!transcript->ended)
		resume(store, transcript, map_get(records, transcript->stack));
	list_each (part, &transcript->parts)
		part->size = transcript_measure_part(store->data_dir, transcript, part);
	return 0;
}

/* Otherwise their absence would look like tampering, for as long as the transcripts last. */
static void drop_entries_if_not_restored(struct transcript_store *store)
{
	owned(char) marker = layout_path(store->data_dir, TRANSCRIPTS_NOT_RESTORED);

	if (!file_exists(marker))
		return;
	list_each (entry, &store->all) {
		transcript_drop_all_parts(entry->value, clock_now());
		transcript_store_stage(store, entry->value);
	}
	strings_add(&store->unused, marker);
}

int transcript_store_open(struct transcript_store *store, const struct pairs *files,
			  const struct map *records, struct error *err)
{
	scoped(settings) settings = { 0 };

	store->directory = layout_path(store->data_dir, TRANSCRIPT_DIRECTORY);
	if (settings_load(store->data_dir, &settings, err) < 0)
		return -1;
	store->keep_s = settings.keep_logs_s;
	list_each (file, files)
		if (text_after(file->key, TRANSCRIPT_DIRECTORY "/") &&
		    load(store, file->value, records, err) < 0)
			return error_wrap(err, "cannot read '%s' on %s", file->key,
					  trail_branch(store->trail));
	drop_entries_if_not_restored(store);
	remove_strays(store);
	return 0;
}

void transcript_store_release(struct transcript_store *store)
{
	free(store->directory);
	map_release_with(&store->all, transcript_free);
	map_release(&store->live);
	strings_release(&store->written);
	strings_release(&store->unused);
}
