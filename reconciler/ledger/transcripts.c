#include "ledger/transcripts.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "ledger/env_digests.h"
#include "ledger/transcript_store.h"
#include "model/request.h"
#include "transcript/details.h"
#include "transcript/lines.h"
#include "transcript/room.h"
#include "transcript/secret_values.h"

struct transcripts {
	struct transcript_store store;
	const struct map *records, *requests;
	json_t *details;      /* for the next commit, or NULL */
	struct error failure; /* of the last commit's entry */
};

/* An entry on its way into a transcript. */
struct addition {
	struct transcript_store *store;
	struct transcript *transcript;
	const struct record *record; /* NULL if the commit ends the stack */
	const struct trail_entry *commit;
	json_t *details;
	struct masks masks;
};

static void addition_release(struct addition *addition)
{
	json_decref(addition->details);
	masks_release(&addition->masks);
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

int transcripts_check_room(const struct transcripts *transcripts, const struct record *record,
			   bool ends_work, struct error *err)
{
	const struct transcript *transcript = map_get(&transcripts->store.live, record->name);

	if (!transcript || stack_is_lasting(record->release->spec))
		return 0;
	return room_require(&transcripts->store.all, transcript,
			    ends_work ? ROOM_FOR_ENDINGS : ROOM_FOR_COMMANDS, err);
}

void transcripts_load_masks(const struct transcripts *transcripts, const struct record *record,
			    struct masks *masks)
{
	masks_load(transcripts->store.data_dir, record->incarnation, masks);
	secret_values_mask(transcripts->store.data_dir, record, masks);
}

/* The entry must be masked. What the commit says replaces any of its members of the same name. */
static int append(const struct addition *addition, json_t *entry, const char *result,
		  struct error *err)
{
	const struct trail_entry *commit = addition->commit;
	struct transcript *transcript = addition->transcript;
	const struct transcript_part *part = transcript_last_part(transcript);
	owned(char) path = transcript_part_path(addition->store->data_dir, transcript, part);

	json_object_update_new(entry, json_pack("{so sI so ss}", "time", json_moment(clock_now()),
						"operation", (json_int_t)commit->operation, "actor",
						json_text(commit->actor), "result", result));
	if (directory_make(addition->store->directory, 0700, err) < 0 ||
	    lines_append(addition->store->data_dir, transcript, entry, err) < 0)
		return -1;
	transcript_store_note_written(addition->store, path, transcript->count == part->first);
	return 0;
}

/* The executor has left it in a file, masked and bounded: see node/apply/final_patch.h. */
static int add_final_patch(const struct addition *addition, struct error *err)
{
	const struct transcript *transcript = addition->transcript;
	owned(char) path = transcript_side_path(addition->store->data_dir, transcript->incarnation,
						TRANSCRIPT_PATCH);
	scoped(error) unread = { 0 };
	owned(json) entry = NULL;

	if (room_find(&addition->store->all, transcript) == ROOM_FOR_NOTHING)
		entry = json_pack("{ss}", "error", "the transcript is full");
	else if (json_read(path, &entry, &unread) < 0)
		entry = json_pack("{ss}", "error", "it could not be stored on the host");
	json_object_del(entry, "version");
	json_object_del(entry, "attempts");
	json_object_set_new(entry, "kind", json_string("patch"));
	return append(addition, entry,
		      result_name(json_object_get(entry, "error") ? RESULT_FAILED : RESULT_OK),
		      err);
}

static int save_masks(const struct addition *addition, struct error *err)
{
	const char *data_dir = addition->store->data_dir;
	const char *incarnation = addition->transcript->incarnation;
	owned(char) path = transcript_side_path(data_dir, incarnation, TRANSCRIPT_MASKS);

	if (!addition->masks.changed || !addition->record)
		return 0;
	if (directory_make(addition->store->directory, 0700, err) < 0 ||
	    masks_save(data_dir, incarnation, &addition->masks, err) < 0)
		return -1;
	transcript_store_note_written(addition->store, path, true);
	return 0;
}

static int add_entry(struct addition *addition, struct error *err)
{
	const struct trail_entry *commit = addition->commit;
	enum room room = room_find(&addition->store->all, addition->transcript);
	bool ends_command = text_equal(commit->action, action_name(ACTION_EXEC)) &&
			    !text_equal(commit->result, result_name(RESULT_STARTED));

	if (save_masks(addition, err) < 0)
		return -1;
	if (room == ROOM_FOR_NOTHING && addition->record && !ends_command)
		return error_set(err, FAULT_INPUT, "it is full");

	owned(json) entry = details_prepare(addition->details, &addition->masks,
					    room == ROOM_FOR_OUTPUT);

	return append(addition, entry, commit->result, err);
}

/* NULL if the stack was not requested, or its request has been withdrawn. */
static const struct stack_request *find_request(const struct transcripts *transcripts,
						const struct record *record)
{
	list_each (entry, transcripts->requests) {
		const struct stack_request *request = entry->value;

		if (text_equal(request->id, record->release->terms.origin.key))
			return request;
	}
	return NULL;
}

/* Says where a stack came from, and masks the values that it may have brought from there. */
static void describe_origin(const struct transcripts *transcripts, struct addition *addition)
{
	const struct record *record = addition->record;
	const struct stack_request *request = find_request(transcripts, record);
	owned(json) env = request && !request->is_fork ? env_values_of_document(request->document) :
							 NULL;

	masks_add_variables(&addition->masks, env);
	if (record->release->spec->parent)
		json_object_set_new(addition->details, "parent",
				    json_text(record->release->spec->parent));
	list_each (entry, &addition->store->all) {
		const struct transcript *origin = entry->value;

		if (!record->fork_copy || !strings_contain(&origin->copies, record->fork_copy))
			continue;
		json_object_update_new(addition->details,
				       json_pack("{ss sI}", "fork_of", origin->stack,
						 "fork_of_transcript", (json_int_t)origin->id));
		masks_load(addition->store->data_dir, origin->incarnation, &addition->masks);
		addition->masks.changed = true;
	}
}

static void gather(const struct transcripts *transcripts, struct addition *addition)
{
	const struct transcript *transcript = addition->transcript;

	addition->details = json_pack("{ss}", "kind", addition->commit->action);
	json_object_update(addition->details, transcripts->details);
	json_object_set_new(addition->details, "summary", json_text(addition->commit->summary));
	if (!addition->record) {
		masks_load(addition->store->data_dir, transcript->incarnation, &addition->masks);
		return;
	}
	transcripts_load_masks(transcripts, addition->record, &addition->masks);
	masks_add_variables(&addition->masks, json_object_get(addition->details, "env"));
	if (transcript->count == 0)
		describe_origin(transcripts, addition);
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

static void transcribe(struct transcripts *transcripts, struct addition *addition)
{
	struct transcript *transcript = addition->transcript;
	const struct record *record = addition->record;
	scoped(error) err = { 0 };

	gather(transcripts, addition);
	if (record && stack_is_lasting(record->release->spec))
		transcript_store_rotate(addition->store, transcript);
	if (!record && transcript->requested && add_final_patch(addition, &err) < 0)
		count_as_lost(transcripts, transcript, &err);
	if (add_entry(addition, &err) < 0)
		count_as_lost(transcripts, transcript, &err);
	if (record)
		transcript_store_stage(addition->store, transcript);
	else
		transcript_store_end(addition->store, transcript);
}

/* These two actions name a request, and one for slices may have the name of an unrelated stack. */
static bool is_about_stack(const struct transcripts *transcripts, const struct action *action,
			   const struct record *record)
{
	if (action->kind != ACTION_WITHDRAW)
		return action->stack && action->kind != ACTION_REQUEST;
	return record && record->release->terms.origin.kind == ORIGIN_REQUEST &&
	       !find_request(transcripts, record);
}

/* Finds or begins the transcript that gets an entry for the commit, if there is one. */
static void address(struct transcripts *transcripts, const struct action *action,
		    struct addition *addition)
{
	const struct record *record = action->stack ? map_get(transcripts->records, action->stack) :
						      NULL;
	uint64_t operation = addition->commit->operation;

	addition->record = record && record_is_live(record) ? record : NULL;
	if (!is_about_stack(transcripts, action, addition->record))
		return;

	struct transcript *live = map_get(&addition->store->live, action->stack);

	/* An operation that is older than the transcript began in an earlier stack of this name. */
	if (live && operation >= live->id)
		addition->transcript = live;
	else if (!live && addition->record)
		addition->transcript = transcript_store_begin(addition->store, record, operation);
}

void transcripts_commit(struct transcripts *transcripts, const struct action *action,
			const struct trail_entry *commit)
{
	scoped(addition) addition = { &transcripts->store, .commit = commit };
	struct trail_entry complete = *commit;
	scoped(pairs) trailers = { 0 };

	error_release(&transcripts->failure);
	address(transcripts, action, &addition);
	if (commit->trailers)
		pairs_extend(&trailers, commit->trailers);
	if (addition.transcript) {
		if (action->kind == ACTION_FORK && action->copy)
			transcript_note_copy(addition.transcript, action->copy);
		transcribe(transcripts, &addition);
		pairs_setf(&trailers, "Paddock-Transcript", "sha256:%s",
			   addition.transcript->digest);
	}
	transcripts_add(transcripts, NULL);
	complete.trailers = &trailers;
	trail_commit(transcripts->store.trail, &complete);
}

int transcripts_flush(struct transcripts *transcripts, struct error *err)
{
	if (transcript_store_sync(&transcripts->store, &transcripts->failure) < 0)
		log_warning("%s", transcripts->failure.text);
	if (trail_flush(transcripts->store.trail, err) < 0)
		return -1;
	transcript_store_remove_unused(&transcripts->store);
	return 0;
}

const struct map *transcripts_all(const struct transcripts *transcripts)
{
	return &transcripts->store.all;
}

bool transcripts_keep(const struct transcripts *transcripts, const struct transcript *transcript)
{
	return transcript_store_keeps(&transcripts->store, transcript);
}

size_t transcripts_expire(struct transcripts *transcripts)
{
	return transcript_store_expire(&transcripts->store);
}

int transcripts_open(const struct transcript_sources *sources, const struct pairs *files,
		     struct transcripts **out, struct error *err)
{
	owned(transcripts) transcripts = xalloc(sizeof(*transcripts));

	*transcripts = (struct transcripts){ { sources->data_dir, sources->trail },
					     sources->records,
					     sources->requests };
	if (transcript_store_open(&transcripts->store, files, sources->records, err) < 0)
		return -1;
	*out = take(transcripts);
	return 0;
}

void transcripts_free(struct transcripts *transcripts)
{
	if (!transcripts)
		return;
	transcript_store_release(&transcripts->store);
	json_decref(transcripts->details);
	error_release(&transcripts->failure);
	free(transcripts);
}
