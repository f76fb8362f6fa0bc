#include "routes/handlers/transcripts.h"

#include <inttypes.h>

#include "base/text.h"
#include "ledger/transcripts.h"
#include "routes/run_stack_access.h"
#include "spec/fields/quantity.h"

enum { PAGE_DEFAULT = 1000, PAGE_MAX = 10000 };

/*
 * A transcript belongs to the id of a key, so a new key or stack of the same name gets none. A
 * run's stack has no owner, and its transcript is for the key that started the run, as its logs
 * are.
 */
static bool is_of_key(const struct ledger *ledger, const struct transcript *transcript,
		      const char *key_id)
{
	return key_id && (text_equal(transcript->api_key, key_id) ||
			  run_stack_is_of_key(ledger, transcript->incarnation, key_id));
}

static bool is_for_developers(const struct ledger *ledger, const struct transcript *transcript)
{
	return transcript->of_preview || run_stack_exists(ledger, transcript->incarnation);
}

static bool may_read(const struct route_parts *parts, const struct caller *caller,
		     const char *stack, const struct transcript *transcript)
{
	return text_equal(transcript->stack, stack) &&
	       transcripts_keep(ledger_transcripts(parts->ledger), transcript) &&
	       (caller->admin || is_of_key(parts->ledger, transcript, caller->key_id) ||
		(caller->person == PERSON_DEVELOPER &&
		 is_for_developers(parts->ledger, transcript)));
}

/* The one with that id or, for 0, the newest; NULL if the caller may read none. */
static const struct transcript *find(const struct route_parts *parts, const struct caller *caller,
				     const char *stack, uint64_t id)
{
	const struct transcript *found = NULL;

	list_each (entry, transcripts_all(ledger_transcripts(parts->ledger))) {
		const struct transcript *transcript = entry->value;

		if (may_read(parts, caller, stack, transcript) && (!id || transcript->id == id) &&
		    (!found || transcript->id > found->id))
			found = transcript;
	}
	return found;
}

bool caller_has_transcript(const struct route_parts *parts, const struct caller *caller,
			   const char *stack)
{
	return find(parts, caller, stack, 0) != NULL;
}

static int refuse_absent(const struct call *call, uint64_t id, struct error *err)
{
	owned(char) keep = duration_format(call->parts->setup->config->keep_logs_s);

	if (id)
		error_set(err, FAULT_MISSING, "there is no transcript %" PRIu64 " of a stack '%s'",
			  id, call->parameter);
	else
		error_set(err, FAULT_MISSING, "there is no transcript of a stack '%s'",
			  call->parameter);
	return error_hint(err, "one begins when its stack starts, and is kept for %s after its end",
			  keep);
}

static json_t *describe(const struct transcript *transcript)
{
	return json_pack("{sI so so}", "id", (json_int_t)transcript->id, "began",
			 json_moment(transcript->began), "ended", json_moment(transcript->ended));
}

json_t *caller_transcripts_of_run(const struct route_parts *parts, const struct caller *caller,
				  const struct run *run)
{
	json_t *list = json_array();

	list_each (request, &run->requests)
		list_each (entry, transcripts_all(ledger_transcripts(parts->ledger))) {
			const struct transcript *transcript = entry->value;

			if (!text_equal(transcript->incarnation, request->incarnation) ||
			    !may_read(parts, caller, request->stack, transcript))
				continue;

			json_t *item = describe(transcript);

			json_object_set_new(item, "stack", json_text(request->stack));
			json_array_append_new(list, item);
		}
	return list;
}

/* The part of the answer that needs no file. */
static json_t *begin_answer(const struct call *call, const struct transcript *transcript,
			    bool is_committed)
{
	json_t *answer = describe(transcript), *others = json_array();

	list_each (entry, transcripts_all(ledger_transcripts(call->parts->ledger)))
		if (entry->value != transcript &&
		    may_read(call->parts, call->caller, call->parameter, entry->value))
			json_array_append_new(others, describe(entry->value));
	json_object_update_new(
		answer, json_pack("{ss ss+ sb sI sI so}", "stack", transcript->stack, "digest",
				  "sha256:", transcript->digest, "committed", is_committed,
				  "dropped", (json_int_t)transcript->parts.items[0].first - 1,
				  "lost", (json_int_t)transcript->lost, "others", others));
	return answer;
}

static json_t *measure_parts(const char *data_dir, const struct transcript *transcript)
{
	json_t *sizes = json_array();

	list_each (part, &transcript->parts) {
		uint64_t size = transcript_measure_part(data_dir, transcript, part);

		json_array_append_new(sizes, json_integer((json_int_t)size));
	}
	return sizes;
}

int get_transcript(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	uint64_t id = 0, after = 0, limit = PAGE_DEFAULT;
	scoped(error) unrecorded = { 0 };

	if (call_allow_count(call, "id", INT64_MAX, &id, err) < 0 ||
	    call_allow_count(call, "after", INT64_MAX, &after, err) < 0 ||
	    call_allow_count(call, "limit", PAGE_MAX, &limit, err) < 0)
		return -1;

	const struct transcript *transcript = find(parts, call->caller, call->parameter, id);

	if (!transcript)
		return refuse_absent(call, id, err);

	/* After a flush, what the ledger has of the transcript is what the trail has. */
	bool is_committed = ledger_flush(parts->ledger, &unrecorded) == 0;

	return call_pass_to_worker(
		call, "transcript",
		json_pack("{so so sI sI so}", "transcript", transcript_to_json(transcript), "sizes",
			  measure_parts(parts->setup->data_dir, transcript), "after",
			  (json_int_t)after, "limit", (json_int_t)limit, "answer",
			  begin_answer(call, transcript, is_committed)),
		err);
}
