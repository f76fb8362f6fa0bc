#include "ledger/transcripts.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/log.h"
#include "base/text.h"
#include "ledger/settings.h"
#include "ledger/transcript_files.h"
#include "model/layout.h"
#include "model/request.h"
#include "transcript/details.h"
#include "transcript/lines.h"

enum {
	LIMIT_BYTES = 64 << 20,
	LIMITS_PER_KEY =
		32, /* all transcripts of one key together may be this many times as large */
	COPIES_KEPT = 16,
};

/* A temporary stack's transcript gives things up in this order as it grows. */
enum room {
	ROOM_FOR_OUTPUT,
	ROOM_FOR_COMMANDS, /* from half of the limit on */
	ROOM_FOR_ENDINGS,  /* from the limit on: only what ends work, and Paddock's actions */
	ROOM_FOR_NOTHING,  /* an eighth beyond it: only the ends of commands and of the stack */
};

struct transcripts {
	struct transcript_sources sources;
	int64_t keep_s;
	struct map all;	 /* the id, as text -> struct transcript */
	struct map live; /* the stack's name -> one of those */
	struct transcript_files files;
	json_t *details;      /* for the next commit, or NULL */
	struct error failure; /* of the last commit's entry */
};

const struct map *transcripts_all(const struct transcripts *transcripts)
{
	return &transcripts->all;
}

bool transcripts_keep(const struct transcripts *transcripts, const struct transcript *transcript)
{
	return !transcript->ended || clock_now() - transcript->ended < transcripts->keep_s;
}

void transcripts_add(struct transcripts *transcripts, const json_t *details)
{
	json_decref(transcripts->details);
	transcripts->details = json_incref((json_t *)details);
}

int transcripts_check_written(const struct transcripts *transcripts, struct error *err)
{
	if (!transcripts->failure.text)
		return 0;
	return error_set(err, FAULT_TRANSIENT, "%s", transcripts->failure.text);
}

void transcripts_load_masks(const struct transcripts *transcripts, const struct record *record,
			    struct masks *masks)
{
	masks_load(transcripts->sources.data_dir, record->incarnation, masks);
}

static uint64_t limit_bytes(void)
{
	return (uint64_t)failpoint_number("transcript.limit", LIMIT_BYTES);
}

/* Each new stack has a new transcript, so a key's are bounded together too. */
static uint64_t size_of_keys_transcripts(const struct transcripts *transcripts, const char *api_key)
{
	uint64_t size = 0;

	list_each (entry, &transcripts->all) {
		const struct transcript *transcript = entry->value;

		if (api_key && text_equal(transcript->api_key, api_key))
			size += transcript_last_part(transcript)->size;
	}
	return size;
}

static enum room find_room(const struct transcripts *transcripts,
			   const struct transcript *transcript)
{
	uint64_t limit = limit_bytes();
	uint64_t share = size_of_keys_transcripts(transcripts, transcript->api_key) /
			 LIMITS_PER_KEY;
	uint64_t size = MAX(transcript_last_part(transcript)->size, share);

	if (size < limit)
		return size < limit / 2 ? ROOM_FOR_OUTPUT : ROOM_FOR_COMMANDS;
	return size < limit + limit / 8 ? ROOM_FOR_ENDINGS : ROOM_FOR_NOTHING;
}

int transcripts_check_room(const struct transcripts *transcripts, const struct record *record,
			   bool ends_work, struct error *err)
{
	const struct transcript *transcript = map_get(&transcripts->live, record->name);

	if (!transcript || stack_is_lasting(record->release->spec) ||
	    find_room(transcripts, transcript) <=
		    (ends_work ? ROOM_FOR_ENDINGS : ROOM_FOR_COMMANDS))
		return 0;
	if (transcript_last_part(transcript)->size < limit_bytes()) {
		error_set(err, FAULT_INPUT,
			  "the transcripts of the key that has stack '%s' are full", record->name);
		return error_hint(err, "those of its ended stacks are deleted after 'keep_logs'");
	}
	error_set(err, FAULT_INPUT, "the transcript of stack '%s' is full", record->name);
	return error_hint(err, "'paddock fork %s' goes on in a new stack", record->name);
}

static void stage(struct transcripts *transcripts, const struct transcript *transcript, bool exists)
{
	owned(char) path = transcript_tree_path(transcript);
	owned(json) json = transcript_to_json(transcript);
	owned(char) text = exists ? json_pretty(json) : NULL;

	trail_stage(transcripts->sources.trail, path, text);
}

static void file_transcript(struct transcripts *transcripts, struct transcript *transcript)
{
	owned(char) id = text_format("%" PRIu64, transcript->id);

	map_put(&transcripts->all, id, transcript);
	if (!transcript->ended)
		map_put(&transcripts->live, transcript->stack, transcript);
}

static struct transcript *begin(struct transcripts *transcripts, const struct record *record,
				uint64_t operation)
{
	const struct origin *origin = &record->release->terms.origin;
	struct transcript *transcript = xalloc(sizeof(*transcript));

	*transcript = (struct transcript){ .id = operation,
					   .stack = text_copy(record->name),
					   .incarnation = text_copy(record->incarnation),
					   .api_key = text_copy(origin->api_key),
					   .requested = origin->kind == ORIGIN_REQUEST,
					   .began = clock_now(),
					   .digest = text_copy(DIGEST_OF_NOTHING) };
	transcript_add_part(transcript, transcript->began);
	file_transcript(transcripts, transcript);
	return transcript;
}

static void list_side_files(const struct transcripts *transcripts,
			    const struct transcript *transcript, struct strings *paths)
{
	const char *data_dir = transcripts->sources.data_dir;
	owned(char) masks = transcript_side_path(data_dir, transcript->incarnation,
						 TRANSCRIPT_MASKS);
	owned(char) patch = transcript_side_path(data_dir, transcript->incarnation,
						 TRANSCRIPT_PATCH);

	strings_add_many(paths, masks, patch);
}

static void list_parts(const struct transcripts *transcripts, const struct transcript *transcript,
		       size_t count, struct strings *paths)
{
	for (size_t i = 0; i < count; i++) {
		owned(char) path = transcript_part_path(transcripts->sources.data_dir, transcript,
							&transcript->parts.items[i]);

		strings_add(paths, path);
	}
}

static void end(struct transcripts *transcripts, struct transcript *transcript)
{
	stage(transcripts, transcript, false);
	map_remove(&transcripts->live, transcript->stack);
	transcript->ended = clock_now();
	stage(transcripts, transcript, true);
	list_side_files(transcripts, transcript, &transcripts->files.unused);
}

/* A lasting stack has at most two parts. When the newer is old or large, the older one goes. */
static void drop_old_entries(struct transcripts *transcripts, struct transcript *transcript)
{
	const struct transcript_part *last = transcript_last_part(transcript);

	if (transcript->count < last->first ||
	    (clock_now() - last->began <= transcripts->keep_s && last->size < limit_bytes() / 2))
		return;
	if (transcript->parts.count > 1) {
		list_parts(transcripts, transcript, 1, &transcripts->files.unused);
		transcript_drop_oldest_part(transcript);
	}
	transcript_add_part(transcript, clock_now());
}

/* The details must be masked. What the commit says replaces any of the same name. */
static int append(struct transcripts *transcripts, struct transcript *transcript,
		  const struct trail_entry *commit, json_t *entry, struct error *err)
{
	const char *data_dir = transcripts->sources.data_dir;
	const struct transcript_part *part = transcript_last_part(transcript);
	owned(char) path = transcript_part_path(data_dir, transcript, part);

	json_object_update_new(entry, json_pack("{so sI so so}", "time", json_moment(clock_now()),
						"operation", (json_int_t)commit->operation, "actor",
						json_text(commit->actor), "result",
						json_text(commit->result)));
	if (lines_append(data_dir, transcript, entry, err) < 0)
		return -1;
	transcript_files_note_written(&transcripts->files, path, transcript->count == part->first);
	return 0;
}

static void count_as_lost(struct transcripts *transcripts, struct transcript *transcript,
			  const struct error *cause)
{
	transcript->lost++;
	error_fill(&transcripts->failure, FAULT_TRANSIENT,
		   "cannot add to the transcript of stack '%s': %s", transcript->stack,
		   cause->text);
	log_warning("%s", transcripts->failure.text);
}

/* The executor has left it in a file, masked and bounded: see node/apply/final_patch.h. */
static void add_final_patch(struct transcripts *transcripts, struct transcript *transcript,
			    const struct trail_entry *commit)
{
	owned(char) path = transcript_side_path(transcripts->sources.data_dir,
						transcript->incarnation, TRANSCRIPT_PATCH);
	struct trail_entry about = *commit;
	scoped(error) err = { 0 };
	owned(json) entry = NULL;

	if (find_room(transcripts, transcript) == ROOM_FOR_NOTHING)
		entry = json_pack("{ss}", "error", "the transcript is full");
	else if (json_read(path, &entry, &err) < 0)
		entry = json_pack("{ss}", "error", "it could not be stored on the host");
	json_object_del(entry, "version");
	json_object_set_new(entry, "kind", json_string("patch"));
	about.result = result_name(json_object_get(entry, "error") ? RESULT_FAILED : RESULT_OK);
	if (append(transcripts, transcript, &about, entry, &err) < 0)
		count_as_lost(transcripts, transcript, &err);
}

static int save_masks(struct transcripts *transcripts, const struct transcript *transcript,
		      const struct masks *masks, struct error *err)
{
	const char *data_dir = transcripts->sources.data_dir;
	owned(char) path = transcript_side_path(data_dir, transcript->incarnation,
						TRANSCRIPT_MASKS);

	if (masks_save(data_dir, transcript->incarnation, masks, err) < 0)
		return -1;
	transcript_files_note_written(&transcripts->files, path, true);
	return 0;
}

/* `masks` has those that the stack inherits. */
static int add_entry(struct transcripts *transcripts, struct transcript *transcript,
		     const struct trail_entry *commit, const json_t *details, struct masks *masks,
		     bool is_last, struct error *err)
{
	enum room room = find_room(transcripts, transcript);
	bool ends_command = text_equal(commit->action, action_name(ACTION_EXEC)) &&
			    !text_equal(commit->result, result_name(RESULT_STARTED));

	if (room == ROOM_FOR_NOTHING && !is_last && !ends_command)
		return error_set(err, FAULT_INPUT, "it is full");
	masks_load(transcripts->sources.data_dir, transcript->incarnation, masks);
	masks_add_variables(masks, json_object_get(details, "env"));
	if (directory_make(transcripts->files.directory, 0700, err) < 0 ||
	    (masks->changed && !is_last && save_masks(transcripts, transcript, masks, err) < 0))
		return -1;

	owned(json) entry = details_prepare(details, masks, room == ROOM_FOR_OUTPUT);

	return append(transcripts, transcript, commit, entry, err);
}

/* A fork has its origin's files, and so perhaps the values that were passed to it. */
static void describe_origin(const struct transcripts *transcripts, const struct record *record,
			    json_t *details, struct masks *masks)
{
	if (record->release->spec->parent)
		json_object_set_new(details, "parent", json_text(record->release->spec->parent));
	list_each (entry, &transcripts->all) {
		const struct transcript *origin = entry->value;

		if (!record->fork_copy || !strings_contain(&origin->copies, record->fork_copy))
			continue;
		json_object_set_new(details, "fork_of", json_text(origin->stack));
		json_object_set_new(details, "fork_of_transcript",
				    json_integer((json_int_t)origin->id));
		masks_load(transcripts->sources.data_dir, origin->incarnation, masks);
		masks->changed = true;
	}
}

static void note_copy(struct transcript *transcript, const char *copy)
{
	strings_add_once(&transcript->copies, copy);
	if (transcript->copies.count <= COPIES_KEPT)
		return;

	owned(char) oldest = text_copy(transcript->copies.items[0]);

	strings_remove(&transcript->copies, oldest);
}

/* A request for slices has a name that an unrelated stack may have too. */
static bool is_about_stack(const struct transcripts *transcripts, const struct action *action,
			   const struct record *record)
{
	if (action->kind != ACTION_WITHDRAW)
		return action->kind != ACTION_REQUEST;
	if (!record || record->release->terms.origin.kind != ORIGIN_REQUEST)
		return false;
	list_each (entry, transcripts->sources.requests)
		if (text_equal(((const struct stack_request *)entry->value)->id,
			       record->release->terms.origin.key))
			return false;
	return true;
}

/* `record` is NULL if the commit ends the stack. */
static void transcribe(struct transcripts *transcripts, struct transcript *transcript,
		       const struct record *record, const struct trail_entry *commit,
		       const json_t *given)
{
	owned(json) details = json_pack("{ss}", "kind", commit->action);
	scoped(masks) masks = { 0 };
	scoped(error) err = { 0 };

	json_object_update(details, (json_t *)given);
	json_object_set_new(details, "summary", json_text(commit->summary));
	if (record && transcript->count == 0)
		describe_origin(transcripts, record, details, &masks);
	if (record && stack_is_lasting(record->release->spec))
		drop_old_entries(transcripts, transcript);
	if (!record && transcript->requested)
		add_final_patch(transcripts, transcript, commit);
	if (add_entry(transcripts, transcript, commit, details, &masks, !record, &err) < 0)
		count_as_lost(transcripts, transcript, &err);
	if (record)
		stage(transcripts, transcript, true);
	else
		end(transcripts, transcript);
}

static const struct record *find_live_record(const struct transcripts *transcripts,
					     const char *stack)
{
	const struct record *record = map_get(transcripts->sources.records, stack);

	return record && record_is_live(record) ? record : NULL;
}

/* The one that gets an entry for the commit, or NULL. */
static struct transcript *find_or_begin(struct transcripts *transcripts,
					const struct action *action, const struct record *record,
					uint64_t operation)
{
	if (!action->stack || !is_about_stack(transcripts, action, record))
		return NULL;

	struct transcript *transcript = map_get(&transcripts->live, action->stack);

	if (!transcript)
		return record ? begin(transcripts, record, operation) : NULL;
	/* An older operation began in an earlier stack of this name. */
	return operation >= transcript->id ? transcript : NULL;
}

void transcripts_commit(struct transcripts *transcripts, const struct action *action,
			const struct trail_entry *commit)
{
	const struct record *record = action->stack ? find_live_record(transcripts, action->stack) :
						      NULL;
	struct transcript *transcript = find_or_begin(transcripts, action, record,
						      commit->operation);
	owned(json) details = take(transcripts->details);
	struct trail_entry complete = *commit;
	scoped(pairs) trailers = { 0 };

	error_release(&transcripts->failure);
	if (commit->trailers)
		pairs_extend(&trailers, commit->trailers);
	if (transcript && action->kind == ACTION_FORK && action->copy)
		note_copy(transcript, action->copy);
	if (transcript) {
		transcribe(transcripts, transcript, record, commit, details);
		pairs_setf(&trailers, "Paddock-Transcript", "sha256:%s", transcript->digest);
	}
	complete.trailers = &trailers;
	trail_commit(transcripts->sources.trail, &complete);
}

int transcripts_flush(struct transcripts *transcripts, struct error *err)
{
	if (transcript_files_sync(&transcripts->files, err) < 0 ||
	    trail_flush(transcripts->sources.trail, err) < 0)
		return -1;
	transcript_files_remove_unused(&transcripts->files);
	return 0;
}

size_t transcripts_expire(struct transcripts *transcripts)
{
	struct map *all = &transcripts->all;
	size_t before = all->count;

	/* From the end, since each removal takes an entry out. */
	for (size_t i = all->count; i-- > 0;) {
		struct transcript *transcript = all->items[i].value;

		if (transcripts_keep(transcripts, transcript))
			continue;

		owned(char) id = text_copy(all->items[i].key);

		stage(transcripts, transcript, false);
		list_parts(transcripts, transcript, transcript->parts.count,
			   &transcripts->files.unused);
		transcript_free(map_remove(all, id));
	}
	return before - all->count;
}

static void remove_strays(struct transcripts *transcripts)
{
	scoped(strings) paths = { 0 };
	scoped(map) used = { 0 };

	list_each (entry, &transcripts->all) {
		const struct transcript *transcript = entry->value;

		list_parts(transcripts, transcript, transcript->parts.count, &paths);
		if (!transcript->ended)
			list_side_files(transcripts, transcript, &paths);
	}
	list_each (path, &paths)
		map_put(&used, *path, *path);
	transcript_files_remove_strays(&transcripts->files, &used, transcripts->keep_s);
}

/* An earlier version of Paddock, which knows no transcripts, may have ended the stack. */
static void resume(struct transcripts *transcripts, struct transcript *transcript)
{
	const struct record *record = find_live_record(transcripts, transcript->stack);
	scoped(error) err = { 0 };

	if (lines_drop_uncommitted(transcripts->sources.data_dir, transcript, &err) < 0)
		log_error(&err);
	if (!record || !text_equal(record->incarnation, transcript->incarnation))
		end(transcripts, transcript);
}

static int load(struct transcripts *transcripts, const char *text, struct error *err)
{
	struct transcript *transcript = NULL;
	owned(json) json = NULL;

	if (json_parse(text, strlen(text), &json, err) < 0 ||
	    transcript_from_json(json, &transcript, err) < 0)
		return -1;
	file_transcript(transcripts, transcript);
	if (!transcript->ended)
		resume(transcripts, transcript);
	list_each (part, &transcript->parts) {
		owned(char) path = transcript_part_path(transcripts->sources.data_dir, transcript,
							part);
		struct stat status;

		if (stat(path, &status) == 0)
			part->size = (uint64_t)status.st_size;
	}
	return 0;
}

int transcripts_open(const struct transcript_sources *sources, const struct pairs *files,
		     struct transcripts **out, struct error *err)
{
	owned(transcripts) transcripts = xalloc(sizeof(*transcripts));
	scoped(settings) settings = { 0 };

	transcripts->sources = *sources;
	transcripts->files.directory = layout_path(sources->data_dir, TRANSCRIPT_DIRECTORY);
	if (settings_load(sources->data_dir, &settings, err) < 0)
		return -1;
	transcripts->keep_s = settings.keep_logs_s;
	list_each (file, files)
		if (text_after(file->key, TRANSCRIPT_DIRECTORY "/") &&
		    load(transcripts, file->value, err) < 0)
			return error_wrap(err, "cannot read '%s' on %s", file->key,
					  trail_branch(sources->trail));
	remove_strays(transcripts);
	*out = take(transcripts);
	return 0;
}

void transcripts_free(struct transcripts *transcripts)
{
	if (!transcripts)
		return;
	map_release_with(&transcripts->all, transcript_free);
	map_release(&transcripts->live);
	transcript_files_release(&transcripts->files);
	json_decref(transcripts->details);
	error_release(&transcripts->failure);
	free(transcripts);
}
