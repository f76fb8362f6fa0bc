#include "desired/signatures.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "git/signed_head.h"
#include "loop/alarm.h"
#include "worker/subprocess.h"

enum { SIGNERS_BYTES_MAX = 4 << 20, VERDICTS_MAX = 2048, CHECK_TIMEOUT_MS = 30 * 1000 };

struct signatures {
	const struct tracker_context *context;
	const char *file;
	char *file_digest; /* NULL if it could not be read */
	struct error unreadable;
	struct pairs verdicts;
};

struct signature_job {
	struct signatures *signatures;
	void (*done)(const struct pairs *verdicts, void *context);
	void *context;
	struct pairs heads, verdicts;
	char *file_digest; /* when the job began */
	struct alarm next;

	/* Of the first head without a verdict. A tag passes if it or its commit is signed. */
	enum signed_kind kind;
	char *refusal;
	struct subprocess *git;
};

static bool forget_refusals(struct pairs *verdicts)
{
	size_t before = verdicts->count;

	for (size_t i = verdicts->count; i-- > 0;) {
		owned(char) object = text_copy(verdicts->items[i].key);

		if (*verdicts->items[i].value)
			pairs_remove(verdicts, object);
	}
	return verdicts->count < before;
}

bool signatures_refresh(struct signatures *signatures)
{
	scoped(buffer) contents = { 0 };
	owned(char) digest = NULL;

	if (!signatures)
		return false;
	error_release(&signatures->unreadable);
	if (file_read(signatures->file, SIGNERS_BYTES_MAX, &contents, &signatures->unreadable) == 0)
		digest = digest_bytes(contents.data, contents.size);
	if (text_equal(digest, signatures->file_digest) &&
	    signatures->verdicts.count < VERDICTS_MAX)
		return forget_refusals(&signatures->verdicts);
	text_move(&signatures->file_digest, take(digest));
	pairs_release(&signatures->verdicts);
	return true;
}

const struct pairs *signatures_verdicts(const struct signatures *signatures)
{
	return signatures ? &signatures->verdicts : NULL;
}

void signature_job_free(struct signature_job *job)
{
	if (!job)
		return;
	subprocess_free(job->git);
	alarm_release(&job->next);
	pairs_release(&job->heads);
	pairs_release(&job->verdicts);
	free(job->file_digest);
	free(job->refusal);
	free(job);
}

static const struct pair *current_head(const struct signature_job *job)
{
	return &job->heads.items[job->verdicts.count];
}

static void decide(struct signature_job *job, const char *verdict)
{
	const char *object = current_head(job)->key;

	pairs_set(&job->verdicts, object, verdict);
	if (text_equal(job->file_digest, job->signatures->file_digest))
		pairs_set(&job->signatures->verdicts, object, verdict);
	text_set(&job->refusal, NULL);
	job->kind = SIGNED_COMMIT;
	alarm_set(&job->next, 0);
}

static void give_up(struct signature_job *job, const char *cause)
{
	owned(char) verdict = text_format("cannot be checked: %s", cause);

	decide(job, verdict);
}

static void on_checked(const struct subprocess_end *end, void *context)
{
	struct signature_job *job = context;

	job->git = NULL;
	if (end->ok) {
		decide(job, "");
		return;
	}
	if (end->killed) {
		give_up(job, "git was killed");
		return;
	}
	if (!job->refusal)
		job->refusal = signed_head_explain(job->signatures->file, end->stderr_text);
	if (job->kind == SIGNED_COMMIT) {
		job->kind = SIGNED_TAG;
		alarm_set(&job->next, 0);
	} else {
		decide(job, job->refusal ? job->refusal : "has no SSH signature");
	}
}

static int run_git(struct signature_job *job, struct error *err)
{
	const struct signatures *signatures = job->signatures;
	const struct setup *setup = signatures->context->setup;
	const struct pair *head = current_head(job);
	const struct remote *remote = *head->value ? map_get(&setup->repos, head->value) :
						     &setup->remote;
	const struct subprocess_options options = { .timeout_ms = CHECK_TIMEOUT_MS,
						    .ended = on_checked,
						    .context = job };
	scoped(process) command = { 0 };

	/* A reader has named the head. */
	if (!remote || !text_is_hex(head->key))
		return error_set(err, FAULT_INPUT, "it is no object of a repository");
	if (signatures->unreadable.text)
		return error_set(err, FAULT_TRANSIENT, "%s", signatures->unreadable.text);
	signed_head_command(remote->mirror, signatures->file, job->kind, head->key, &command);
	return subprocess_start(loop_events(signatures->context->loop), &command, &options,
				&job->git, err);
}

static void on_next(void *context)
{
	struct signature_job *job = context;
	scoped(error) err = { 0 };

	if (job->verdicts.count == job->heads.count) {
		job->done(&job->verdicts, job->context);
		signature_job_free(job);
	} else if (run_git(job, &err) < 0) {
		give_up(job, err.text);
	}
}

struct signature_job *signatures_check(struct signatures *signatures, const struct pairs *heads,
				       void (*done)(const struct pairs *verdicts, void *context),
				       void *context)
{
	struct signature_job *job = xalloc(sizeof(*job));

	*job = (struct signature_job){ signatures, done, context,
				       .file_digest = text_copy(signatures->file_digest) };
	pairs_extend(&job->heads, heads);
	alarm_init(&job->next, loop_events(signatures->context->loop), on_next, job);
	alarm_set(&job->next, 0);
	return job;
}

struct signatures *signatures_new(const struct tracker_context *context)
{
	const char *file = context->setup->config->trust.allowed_signers;

	if (!file)
		return NULL;

	struct signatures *signatures = xalloc(sizeof(*signatures));

	*signatures = (struct signatures){ context, file };
	signatures_refresh(signatures);
	return signatures;
}

void signatures_free(struct signatures *signatures)
{
	if (!signatures)
		return;
	pairs_release(&signatures->verdicts);
	error_release(&signatures->unreadable);
	free(signatures->file_digest);
	free(signatures);
}
