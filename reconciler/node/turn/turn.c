#include "node/turn/turn.h"

#include <string.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "git/bundle.h"
#include "model/layout.h"
#include "node/sandbox/directory.h"
#include "node/turn/checkout.h"
#include "node/turn/notes.h"
#include "source/guarded_paths.h"
#include "source/persona_command.h"

#define NOTE "/tmp/note"
#define VERDICT "/tmp/verdict"

/* The turn's holder outlasts the persona's timeout by enough for the checkout and the export. */
enum { HOLDER_MARGIN_S = 3 * TURN_GIT_TIMEOUT_S };

/*
 * Prints the verdict, the note and the uncommitted edits, each ended by a NUL, and then a bundle of
 * what is new since $1.
 */
static const char export_script[] =
	"set -e; for file in " VERDICT " " NOTE "; do\n"
	"if [ -f $file ]; then head -c \"$2\" $file | tr -d '\\0'; fi; printf '\\0'; done\n"
	"cd " TURN_CHECKOUT "; " TURN_STATUS_COMMAND " >/tmp/status\n"
	"grep -vxFf " TURN_FIRST_STATUS " /tmp/status | head -n 50; printf '\\0'\n"
	"[ \"$(git rev-parse HEAD)\" = \"$1\" ] || " BUNDLE_CREATE " \"^$1\"";

/* The parts of what that script prints. */
struct turn_export {
	const char *verdict, *note, *uncommitted;
	struct turn_bundle bundle;
};

struct turn_order {
	const char *data_dir;
	const struct run *run;
	const struct record *record;
	const struct persona *persona;
	const char *verify;
};

struct turn_work {
	const struct turn_order *order;
	struct turn_exchange exchange;
	char *note; /* for those who follow, or NULL */
};

static void turn_work_release(struct turn_work *work)
{
	scoped(error) ignored = { 0 };

	/* An error is ignored, since the holder also ends by itself, or with the stack. */
	if (work->exchange.host)
		holder_remove(work->exchange.host, work->order->record->name, HOLDER_TURN,
			      &ignored);
	turn_exchange_release(&work->exchange);
	free(work->note);
}

/*
 * A turn that a crash left running may still be writing, so the old /tmp is cleared after its end.
 */
static int clear_tmp(struct turn_work *work, struct error *err)
{
	const struct record *record = work->order->record;
	owned(char) tmp = layout_stack_path(work->order->data_dir, record->incarnation,
					    STACK_TURN_TMP);

	if (holder_remove(work->exchange.host, record->name, HOLDER_TURN, err) < 0 ||
	    tree_remove(tmp, err) < 0 || directory_make(tmp, 0700, err) < 0)
		return -1;
	if (chown(tmp, record->uid, record->uid) < 0)
		return error_errno(err, "cannot give '%s' to the stack", tmp);
	return 0;
}

static int start_holder(struct turn_work *work, struct error *err)
{
	const struct record *record = work->order->record;
	int64_t limit_s = work->order->persona->timeout_s + HOLDER_MARGIN_S;

	if (!sandbox_is_prepared(work->exchange.host, record) ||
	    !holder_pid(work->exchange.host, record->name, HOLDER_STACK))
		return sandbox_refuse_absent(work->exchange.host, record, err);
	if (holder_start(work->exchange.host, record, HOLDER_TURN, limit_s, err) < 0)
		return -1;
	return holder_await(work->exchange.host, record->name, HOLDER_TURN, err);
}

static void describe_turn(const struct turn_order *order, const char *prompt, struct pairs *env)
{
	const struct run *run = order->run;

	pairs_set(env, "HOME", TURN_HOME);
	pairs_set(env, "PADDOCK_RUN", run->id);
	pairs_set(env, "PADDOCK_PERSONA", order->persona->name);
	pairs_setf(env, "PADDOCK_TURN", "%zu", run->turns.count + 1);
	pairs_setf(env, "PADDOCK_BUDGET", "%u", run->workflow->autonomy_budget);
	if (run->workflow->autonomy_actions)
		pairs_setf(env, "PADDOCK_ACTIONS", "%u", run->workflow->autonomy_actions);
	pairs_set(env, "PADDOCK_TASK", run->task);
	pairs_set(env, "PADDOCK_VERIFY", order->verify);
	pairs_set(env, "PADDOCK_PROMPT", prompt ? prompt : "/dev/null");
	pairs_set(env, "PADDOCK_MAIN", TURN_MAIN);
	pairs_set(env, "PADDOCK_NOTES", TURN_NOTES);
	pairs_set(env, "PADDOCK_NOTE", NOTE);
	pairs_set(env, "PADDOCK_VERDICT", VERDICT);
}

/* From here on, FAULT_INPUT is the persona's doing. */
static int run_persona(struct turn_work *work, const struct persona_command *command,
		       struct error *err)
{
	const struct persona *persona = work->order->persona;
	owned(char) label = text_format("turn/%s", persona->name);
	const struct service service = turn_service(TURN_CHECKOUT);
	scoped(pairs) env = { 0 };
	const struct task_request request = {
		.record = work->order->record,
		.service = &service,
		.argv = &command->argv,
		.env = &env,
		.label = label,
		.timeout_s = persona->timeout_s,
		.isolated = true,
	};
	owned(task) task = NULL;
	struct task_end end;

	describe_turn(work->order, command->prompt, &env);
	if (task_start(work->exchange.host, &request, &task, err) < 0)
		return -1;
	failpoint("turn.started");
	if (task_wait(task, &end, err) < 0)
		return -1;
	if (end.timed_out)
		return error_set(err, FAULT_INPUT, "it ran out of time");
	if (end.cause)
		return error_set(err, FAULT_INPUT, "%s", end.cause);
	if (end.status != 0)
		return error_set(err, FAULT_INPUT, "it exited with status %d", end.status);
	return 0;
}

static int read_verdict(const char *text, enum turn_verdict *verdict, struct error *err)
{
	owned(char) word = text_copy(text);

	text_trim_end(word);
	if (!*word || (turn_verdict_from_name(word, verdict) && *verdict != TURN_REFUSED))
		return 0;
	return error_set(err, FAULT_INPUT, "its verdict is not approve, reject or continue");
}

static int split_export(const struct capture *capture, struct turn_export *export,
			struct error *err)
{
	const char **texts[] = { &export->verdict, &export->note, &export->uncommitted };
	const char *at = buffer_text(&capture->output), *end = at + capture->output.size;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (capture->end.status != 0 || at + strlen(at) >= end)
			return error_set(err, FAULT_INPUT,
					 "its checkout no longer follows the branch");
		*texts[i] = at;
		at += strlen(at) + 1;
	}
	export->bundle.bytes = at;
	export->bundle.size = (size_t)(end - at);
	return 0;
}

static int admit_commits(const struct turn_work *work, const struct turn_bundle *bundle,
			 struct turn *turn, struct error *err)
{
	const struct run *run = work->order->run;
	const char *touched = NULL;

	if (turn_exchange_admit(&work->exchange, bundle, &turn->head, &turn->commits, err) < 0 ||
	    guarded_paths_find_changed(work->exchange.repo, run, run_head(run), turn->head,
				       &touched, err) < 0)
		return -1;
	turn->touched = text_copy(touched);
	return 0;
}

static int import_results(struct turn_work *work, struct turn *turn, struct error *err)
{
	const struct run *run = work->order->run;
	struct turn_export export = { .bundle = { .budget = run->workflow->autonomy_budget,
						  .quarantine = "quarantine" } };
	scoped(strings) arguments = { 0 };
	scoped(capture) capture = { 0 };

	strings_add(&arguments, run_head(run));
	strings_addf(&arguments, "%d", NOTE_MAX);
	if (turn_exchange_run(&work->exchange, export_script, &arguments, -1, &capture, err) < 0 ||
	    split_export(&capture, &export, err) < 0 ||
	    read_verdict(export.verdict, &turn->verdict, err) < 0)
		return -1;
	/* The paths go into the note, since a refusal goes into the audit trail. */
	if (*export.uncommitted) {
		work->note = text_format("%.*s", NOTE_MAX, export.uncommitted);
		return error_set(err, FAULT_INPUT,
				 "it left edits uncommitted; commit them, or undo or ignore them");
	}
	if (export.bundle.size > 0 && admit_commits(work, &export.bundle, turn, err) < 0)
		return -1;
	work->note = text_format("%.*s", NOTE_MAX, export.note);
	return 0;
}

static int turn_take(const struct turn_order *order, struct turn *turn, struct error *err)
{
	const struct run *run = order->run;
	scoped(turn_work) work = { order, { order->data_dir, run, order->record } };
	scoped(persona_command) command = { 0 };

	if (turn_exchange_open(&work.exchange, err) < 0 ||
	    persona_command_read(work.exchange.repo, run->basis, order->persona, TURN_MAIN,
				 &command, err) < 0 ||
	    clear_tmp(&work, err) < 0 || start_holder(&work, err) < 0 ||
	    turn_check_out(&work.exchange, order->persona->name, err) < 0)
		return -1;
	if (run_persona(&work, &command, err) < 0 || import_results(&work, turn, err) < 0) {
		if (err->kind != FAULT_INPUT)
			return -1;
		turn_release(turn);
		*turn = (struct turn){ .verdict = TURN_REFUSED,
				       .refusal = text_one_line(err->text) };
	}
	if (note_write(order->data_dir, run, run->turns.count + 1, work.note ? work.note : "",
		       err) < 0)
		return -1;
	failpoint("turn.taken");
	turn->persona = text_copy(order->persona->name);
	if (!turn->head)
		turn->head = text_copy(run_head(run));
	return 0;
}

int turn_handle(const json_t *arguments, json_t **result, struct error *err)
{
	owned(run) run = NULL;
	owned(record) record = NULL;
	scoped(turn) turn = { 0 };

	if (run_from_json(json_object_get(arguments, "run"), &run, err) < 0 ||
	    record_from_json(json_object_get(arguments, "record"), &record, err) < 0)
		return -1;

	const struct turn_order order = { json_get_text(arguments, "data_dir"), run, record,
					  workflow_persona(run->workflow,
							   json_get_text(arguments, "persona")),
					  json_get_text(arguments, "verify") };

	if (!order.data_dir || !order.persona || !order.verify)
		return error_set(err, FAULT_USAGE, "the order is incomplete");
	if (turn_take(&order, &turn, err) < 0)
		return -1;
	*result = turn_to_json(&turn);
	return 0;
}
