#include "node/apply/final_patch.h"

#include "base/clock.h"
#include "base/json_bytes.h"
#include "base/text.h"
#include "node/caps/slices.h"
#include "node/inspect/patch.h"
#include "node/prepare/stack_setup.h"
#include "node/sandbox/sandbox.h"
#include "node/stopping/expiry.h"
#include "spec/stack/sources.h"
#include "transcript/secret_values.h"
#include "transcript/transcript.h"

enum { VERSION = 1, LIMIT_BYTES = 2 << 20, TIMEOUT_S = 30, ATTEMPTS_MAX = 3 };

static bool has_sources(const struct record *record)
{
	scoped(sources) sources = { 0 };

	stack_sources(record->release->spec, &sources);
	return sources.count > 0;
}

static int open_sandbox(struct work *work, const struct record *bare, struct error *err)
{
	scoped(disk) disk = work_disk(work);

	if (disk.storage->mount(&disk, err) < 0 ||
	    slices_prepare(work->host, bare, &work->order->host_capacity, err) < 0 ||
	    sandbox_begin(work->host, bare, err) < 0 || sandbox_finish(bare, err) < 0 ||
	    expiry_set(work->host, bare, err) < 0)
		return -1;
	return holder_await(work->host, bare->name, HOLDER_STACK, err);
}

/*
 * `bare` borrows from the record, and has nothing that was granted. It has no parent either: the
 * record's cap for all of its parent's children may be out of date, and must not be set again.
 */
static int compare(struct work *work, struct buffer *patch, bool *truncated, struct error *err)
{
	struct record bare = *work->record;
	struct release release = *bare.release;
	struct stack spec = *release.spec;
	/* A secret in Git's encoding of a binary file could not be masked. */
	const struct patch_options options = { LIMIT_BYTES, TIMEOUT_S, .all_as_text = true,
					       .truncated = truncated };

	spec.parent = NULL;
	spec.secrets = (struct secrets){ 0 };
	spec.env = (struct pairs){ 0 };
	spec.egress = (struct strings){ 0 };
	spec.gateways = (struct gateways){ 0 };
	spec.control = false;
	spec.capacity = capacity_or(&spec.capacity, &release.terms.shared_cap);
	release.spec = &spec;
	bare.release = &release;
	/* If Paddock is killed meanwhile, the timer ends what it has started. */
	bare.expires = clock_now() + 2L * TIMEOUT_S;
	if (open_sandbox(work, &bare, err) < 0)
		return -1;
	return patch_make_with(work->order->data_dir, &bare, &options, patch, err);
}

static json_t *take_masked(struct work *work)
{
	const char *data_dir = work->order->data_dir;
	json_t *json = json_pack("{si}", "version", VERSION);
	scoped(buffer) patch = { 0 };
	scoped(buffer) masked = { 0 };
	scoped(masks) masks = { 0 };
	scoped(error) failure = { 0 };
	bool truncated = false;

	masks_load(data_dir, work->record->incarnation, &masks);
	secret_values_mask(data_dir, work->record, &masks);
	if (has_sources(work->record) && compare(work, &patch, &truncated, &failure) < 0) {
		owned(char) reason = masks_apply_to_text(&masks, failure.text);

		json_object_set_new(json, "error", json_text(reason));
		return json;
	}
	masks_apply(&masks, &patch, truncated ? CUT_AT_END : CUT_NOWHERE, &masked);
	json_set_bytes(json, "patch", &masked);
	json_object_set_new(json, "truncated", json_boolean(truncated));
	return json;
}

/*
 * Tells whether the patch is still to be taken, and if so counts the attempt. The count stands in
 * the patch's place, with the error that the transcript gets if no attempt ever ends.
 */
static bool begin_attempt(const char *path)
{
	scoped(error) ignored = { 0 };
	owned(json) stored = NULL;

	json_read(path, &stored, &ignored);

	int64_t attempts = json_get_number(stored, "attempts");

	if (stored && (attempts == 0 || attempts >= ATTEMPTS_MAX))
		return false;

	owned(json) count = json_pack("{si sI ss}", "version", VERSION, "attempts",
				      (json_int_t)attempts + 1, "error",
				      "each attempt to take it was interrupted");

	json_write(path, count, (struct file_options){ .mode = 0600 }, &ignored);
	return true;
}

int final_patch_take(struct work *work, struct error *err)
{
	const struct record *record = work->record;
	owned(char) path = transcript_side_path(work->order->data_dir, record->incarnation,
						TRANSCRIPT_PATCH);
	const struct file_options options = { .mode = 0600, .durable = true };
	scoped(error) failure = { 0 };

	if (record->release->terms.origin.kind != ORIGIN_REQUEST || !record_is_live(record) ||
	    !begin_attempt(path))
		return 0;
	work->progress("taking the final patch");

	owned(json) json = take_masked(work);

	if (json_write(path, json, options, &failure) < 0) {
		strings_addf(&work->notices, "its final patch is lost: %s", failure.text);
		/* The count would say that this attempt was interrupted. */
		file_remove(path, &failure);
	}
	return has_sources(record) ? stack_setup_remove(work, err) : 0;
}
