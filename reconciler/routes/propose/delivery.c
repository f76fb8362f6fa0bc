#include "routes/propose/delivery.h"

#include <string.h>

#include "base/failpoint.h"
#include "base/log.h"
#include "base/text.h"
#include "forge/queue.h"
#include "git/bundle.h"
#include "ledger/remote_failure.h"

enum { GIT_TIMEOUT_MS = 2 * 60 * 1000 };

static int run_git(struct proposing *proposing, const struct process *command,
		   void (*ended)(const struct subprocess_end *end, void *context),
		   struct error *err)
{
	const struct subprocess_options options = { .timeout_ms = GIT_TIMEOUT_MS,
						    .ended = ended,
						    .context = proposing };

	return subprocess_start(loop_events(proposing->parts->loop), command, &options,
				&proposing->git, err);
}

static int save(const struct proposing *proposing, struct error *err)
{
	return proposed_write(proposing->parts->setup->data_dir, proposing->incarnation,
			      &proposing->proposed, err);
}

static int refuse_foreign_branch(const struct proposing *proposing, struct error *err)
{
	error_set(err, FAULT_INPUT, "branch %s has commits that this stack did not push",
		  proposing->branch);
	return error_hint(err,
			  "someone else pushed them, or an earlier stack of this name; "
			  "'paddock fork %s' gives a copy that proposes under a new name",
			  proposing->stack);
}

static int refuse_closed(const struct proposing *proposing, struct error *err)
{
	error_set(err, FAULT_INPUT, "pull request %u had these commits, and was closed or merged",
		  proposing->proposed.pull);
	return error_hint(err, "with a further commit, 'propose' opens a new one");
}

static int explain_git(struct proposing *proposing, const struct subprocess_end *end,
		       struct error *err)
{
	bool was_refused = strstr(end->stderr_text, "[remote rejected]");

	/* The lease did not hold. */
	if (strstr(end->stderr_text, " ! [rejected] "))
		return refuse_foreign_branch(proposing, err);
	remote_failure_explain(end, &proposing->parts->setup->remote, err);
	proposing->private_cause = take(err->text);
	err->text = text_format(was_refused ? "the remote refuses the branch %s" :
					      "cannot reach the remote to push %s",
				proposing->branch);
	return -1;
}

static bool was_proposed_before(const struct proposing *proposing)
{
	return text_equal(proposing->proposed.pull_head, proposing_head(proposing));
}

static void note_pull(struct proposing *proposing, const json_t *answer)
{
	scoped(error) err = { 0 };

	proposing->proposed.pull = (unsigned)json_get_number(answer, "number");
	text_set(&proposing->proposed.pull_head, proposing_head(proposing));
	/* The pull request is open all the same, and the next call finds it by its branch. */
	if (save(proposing, &err) < 0)
		log_error(&err);
	json_object_set_new(proposing->result, "number", json_integer(proposing->proposed.pull));
	json_object_set_new(proposing->result, "url", json_text(json_get_text(answer, "url")));
	json_object_set_new(proposing->result, "updated",
			    json_boolean(json_get_flag(answer, "updated")));
}

static void on_forge_answered(const json_t *answer, struct error *failure, void *context)
{
	struct proposing *proposing = context;
	scoped(error) err = { 0 };

	failpoint("propose.answered");
	if (failure) {
		proposing->private_cause = text_copy(failure->text);
		error_set(&err, FAULT_TRANSIENT,
			  "%s is pushed, but the forge did not open or update its pull request",
			  proposing->branch);
		err.hint = text_copy(failure->hint);
	} else if (json_get_flag(answer, "closed")) {
		refuse_closed(proposing, &err);
	} else {
		note_pull(proposing, answer);
	}
	proposing_finish(proposing, err.text ? &err : NULL);
}

static void ask_forge(struct proposing *proposing)
{
	json_t *arguments = json_pack("{ss ss so so sI sb}", "from", proposing->branch, "branch",
				      proposing->parts->setup->settings.branch, "title",
				      json_text(proposing->title), "body",
				      json_text(proposing->body), "earlier",
				      (json_int_t)proposing->proposed.pull, "unless_closed",
				      was_proposed_before(proposing));

	forge_queue_send(proposing->forge, FORGE_PUT_PULL, arguments, on_forge_answered, proposing);
}

static void on_pushed(const struct subprocess_end *end, void *context)
{
	struct proposing *proposing = context;
	scoped(error) err = { 0 };

	proposing->git = NULL;
	failpoint("propose.pushed");
	if (!end->ok && explain_git(proposing, end, &err) < 0)
		proposing_finish(proposing, &err);
	else if (proposing->forge)
		ask_forge(proposing);
	else
		proposing_finish(proposing, NULL);
}

/* The grant, the key or the stack may have gone since the call began. */
static int check_again(const struct proposing *proposing, struct error *err)
{
	const struct record *record = NULL;

	if (proposing_check(proposing->parts, proposing->caller, proposing->stack, &record, err) <
	    0)
		return -1;
	if (!text_equal(record->incarnation, proposing->incarnation))
		return error_set(err, FAULT_MISSING, "stack '%s' has ended", proposing->stack);
	return 0;
}

/* `present` is the commit that the remote's branch is at, or NULL if there is no such branch. */
static int push(struct proposing *proposing, const char *present, struct error *err)
{
	struct strings *own = &proposing->proposed.heads;
	scoped(process) command = { 0 };

	if (check_again(proposing, err) < 0)
		return -1;
	if (present && !strings_contain(own, present))
		return refuse_foreign_branch(proposing, err);
	/* A forge closes a pull request whose branch is deleted. */
	if (!present && was_proposed_before(proposing))
		return refuse_closed(proposing, err);
	json_object_set_new(proposing->result, "updated", json_boolean(present != NULL));

	/* Both are noted before the push, since after a crash the branch may be at either. */
	strings_release(own);
	strings_add_many(own, proposing_head(proposing), present);
	if (save(proposing, err) < 0)
		return -1;
	remote_replace_command(&proposing->parts->setup->remote, proposing_head(proposing),
			       proposing->branch, present, &command);
	bundle_use_quarantine(proposing->quarantine, &command);
	return run_git(proposing, &command, on_pushed, err);
}

static void on_listed(const struct subprocess_end *end, void *context)
{
	struct proposing *proposing = context;
	owned(char) present = end->ok ? remote_parse_branch(end->output, proposing->branch) : NULL;
	scoped(error) err = { 0 };

	proposing->git = NULL;
	failpoint("propose.listed");
	if ((end->ok ? push(proposing, present, &err) : explain_git(proposing, end, &err)) < 0)
		proposing_finish(proposing, &err);
}

void delivery_start(struct proposing *proposing)
{
	const struct setup *setup = proposing->parts->setup;
	scoped(process) command = { 0 };
	scoped(error) err = { 0 };

	remote_branch_command(&setup->remote, proposing->branch, &command);
	if (check_again(proposing, &err) < 0 ||
	    proposed_read(setup->data_dir, proposing->incarnation, &proposing->proposed, &err) <
		    0 ||
	    proposing_record_start(proposing, &err) < 0 ||
	    run_git(proposing, &command, on_listed, &err) < 0)
		proposing_finish(proposing, &err);
}
