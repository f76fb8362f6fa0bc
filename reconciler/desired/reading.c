#include "desired/reading.h"

#include <inttypes.h>

#include "base/digest.h"
#include "base/text.h"
#include "desired/signatures.h"
#include "reader/baseline.h"
#include "reader/declarations.h"
#include "source/incumbents.h"
#include "source/locate.h"
#include "source/recorded.h"

/* On a busy host the records change all the time, and the commit must be adopted even so. */
enum { ATTEMPTS_MAX = 3 };

struct reading_job {
	const struct tracker_context *context;
	struct reading_order order; /* with a reference to `last`, and the two texts below */
	char *commit, *ancestor;
	json_t *recorded;      /* the summary of the records that the reader was given */
	uint64_t repo_changes; /* when it was asked */
	struct pairs verdicts; /* on the heads that it has asked about */
	unsigned attempts, checks;
	struct reader_call *call;
	struct signature_job *checking;
};

struct reading *reading_ref(struct reading *reading)
{
	if (reading)
		reading->references++;
	return reading;
}

void reading_free(struct reading *reading)
{
	if (!reading || --reading->references > 0)
		return;
	free(reading->id);
	desired_free(reading->declared);
	json_decref(reading->digests);
	json_decref(reading->baseline);
	free(reading);
}

json_t *reading_baseline(struct reading *reading)
{
	if (!reading->baseline)
		reading->baseline = baseline_summarize(reading->declared);
	return reading->baseline;
}

void reading_job_free(struct reading_job *job)
{
	if (!job)
		return;
	reader_call_cancel(job->call);
	signature_job_free(job->checking);
	pairs_release(&job->verdicts);
	reading_free(job->order.last);
	json_decref(job->recorded);
	free(job->commit);
	free(job->ancestor);
	free(job);
}

static json_t *list_incumbents(const struct reading_job *job)
{
	scoped(pairs) incumbents = { 0 };

	list_each (entry, ledger_records(job->context->ledger)) {
		const struct record *record = entry->value;

		if (record->release->terms.origin.kind == ORIGIN_MAIN && !record_is_removed(record))
			incumbents_add(&incumbents, record->release);
	}
	/* Moving a spec to another file changes no record, so the last reading knows better. */
	if (job->order.last)
		incumbents_add_all(&incumbents, &job->order.last->declared->releases);
	return json_from_pairs(&incumbents);
}

static void on_reply(const struct reader_reply *reply, void *context);

static json_t *list_verdicts(const struct reading_job *job)
{
	const struct pairs *known = signatures_verdicts(job->context->signatures);
	json_t *verdicts = known ? json_from_pairs(known) : json_null();

	if (known)
		json_object_update_new(verdicts, json_from_pairs(&job->verdicts));
	return verdicts;
}

static void ask_reader(struct reading_job *job)
{
	const struct reading *last = job->order.last;

	job->repo_changes = job->context->repo_changes;
	job->call = readers_send(
		job->context->readers, job->order.reader, "commit",
		json_pack("{ss ss? so sO sO? so}", "commit", job->commit, "ancestor", job->ancestor,
			  "incumbents", list_incumbents(job), "recorded", job->recorded, "known",
			  last ? last->digests : NULL, "verdicts", list_verdicts(job)),
		on_reply, job);
}

/* Returns false, and sends nothing, if the reader has had the records as they are. */
static bool send_if_outdated(struct reading_job *job)
{
	owned(json) recorded = recorded_stacks_summarize(ledger_records(job->context->ledger));

	if (json_equal(recorded, job->recorded))
		return false;
	json_decref(job->recorded);
	job->recorded = take(recorded);
	job->attempts++;
	ask_reader(job);
	return true;
}

static void on_checked(const struct pairs *verdicts, void *context)
{
	struct reading_job *job = context;

	job->checking = NULL;
	pairs_extend(&job->verdicts, verdicts);
	ask_reader(job);
}

/*
 * Returns false if the reader had a verdict on every head. If a branch keeps moving, its stacks
 * wait for the reading that its last move causes.
 */
static bool check_signatures(struct reading_job *job, const json_t *result)
{
	scoped(pairs) heads = { 0 };

	json_get_pairs(result, "unchecked", &heads);
	if (heads.count == 0 || !job->context->signatures || job->checks++ == ATTEMPTS_MAX)
		return false;
	job->checking = signatures_check(job->context->signatures, &heads, on_checked, job);
	return true;
}

/* A head can also come to be followed because the signers have changed. */
static char *make_id(const struct reading_job *job, const struct desired *declared)
{
	scoped(pairs) followed = { 0 };
	scoped(buffer) parts = { 0 };

	sources_list_followed(declared, &followed);
	buffer_printf(&parts, "%s %" PRIu64, job->commit, job->repo_changes);
	list_each (head, &followed)
		buffer_printf(&parts, " %s", head->value);
	return digest_text(parts.data);
}

static int decode(const struct reading_job *job, const json_t *result, struct reading **out,
		  struct error *err)
{
	const struct reading *last = job->order.last;
	owned(reading) reading = xalloc(sizeof(*reading));

	reading->references = 1;
	if (declarations_decode(result, job->commit, last ? &last->declared->releases : NULL,
				&reading->declared, &reading->digests, err) < 0)
		return -1;
	reading->id = make_id(job, reading->declared);
	*out = take(reading);
	return 0;
}

static void on_reply(const struct reader_reply *reply, void *context)
{
	struct reading_job *job = context;
	struct error *failure = reply->failure;
	owned(reading) reading = NULL;
	scoped(error) err = { 0 };

	job->call = NULL;
	/* A stack may have been created meanwhile, and this commit may be the one to rename it. */
	if (!failure && job->attempts < ATTEMPTS_MAX && send_if_outdated(job))
		return;
	if (!failure && check_signatures(job, reply->result))
		return;
	if (!failure && decode(job, reply->result, &reading, &err) < 0)
		failure = &err;
	job->order.done(reading, json_get_flag(reply->result, "follows"), failure,
			job->order.context);
	reading_job_free(job);
}

struct reading_job *reading_start(const struct tracker_context *context,
				  const struct reading_order *order)
{
	struct reading_job *job = xalloc(sizeof(*job));

	*job = (struct reading_job){ context, *order, text_copy(order->commit),
				     text_copy(order->ancestor) };
	job->order.commit = job->commit;
	job->order.ancestor = job->ancestor;
	reading_ref(order->last);
	send_if_outdated(job);
	return job;
}
