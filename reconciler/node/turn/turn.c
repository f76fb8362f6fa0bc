#include "node/turn/turn.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "git/bundle.h"
#include "git/pack_export.h"
#include "git/source_tree.h"
#include "model/layout.h"
#include "node/sandbox/directory.h"
#include "node/services/capture.h"
#include "node/turn/notes.h"
#include "source/guarded_paths.h"
#include "source/persona_command.h"
#include "spec/stack/sources.h"

/* The turn's own /tmp, as the persona sees it. */
#define CHECKOUT "/tmp/checkout"
#define MAIN "/tmp/main"
#define HOME "/tmp/home"
#define NOTES "/tmp/notes"
#define NOTE "/tmp/note"
#define VERDICT "/tmp/verdict"

enum { GIT_TIMEOUT_S = 5 * 60, EXPORT_MAX = 64 << 20 };
/* The turn's holder outlasts the persona's timeout by enough for the checkout and the export. */
enum { HOLDER_MARGIN_S = 3 * GIT_TIMEOUT_S };

/* Reads $1 bytes of notes and then a pack. $2 to $5 are the branch, basis, head and persona. */
static const char check_out_script[] =
	"set -e; mkdir " HOME " " MAIN " " CHECKOUT "; head -c \"$1\" >" NOTES "; cd " CHECKOUT "\n"
	"git init -q -b \"$2\"; echo \"$3\" >.git/shallow; git index-pack --stdin\n"
	"git --work-tree=" MAIN " read-tree -u --reset \"$3\"; rm .git/index\n"
	"git reset -q --hard \"$4\"; git tag basis \"$3\"\n"
	"git config user.name \"$5\"; git config user.email \"$5@paddock.invalid\"";

/* Prints the verdict and the note, each ended by a NUL, and a bundle of what is new since $1. */
static const char export_script[] =
	"set -e; for file in " VERDICT " " NOTE "; do\n"
	"if [ -f $file ]; then head -c \"$2\" $file | tr -d '\\0'; fi; printf '\\0'; done\n"
	"cd " CHECKOUT "; [ \"$(git rev-parse HEAD)\" = \"$1\" ] ||\n"
	"git bundle create -q - HEAD \"^$1\"";

struct turn_order {
	const char *data_dir;
	const struct run *run;
	const struct record *record;
	const struct persona *persona;
	const char *verify;
};

struct turn_work {
	const struct turn_order *order;
	char *mirror;
	struct repo *repo;
	struct host *host;
	struct service service; /* for its tasks; a store, which has no /src to tamper with */
};

static void turn_work_release(struct turn_work *work)
{
	scoped(error) ignored = { 0 };

	free(work->mirror);
	repo_free(work->repo);
	if (!work->host)
		return;
	/* An error is ignored, since the holder also ends by itself, or with the stack. */
	holder_remove(work->host, work->order->record->name, HOLDER_TURN, &ignored);
	host_free(work->host);
}

static int run_script(struct turn_work *work, const char *script, const struct strings *arguments,
		      int input, struct capture *capture, struct error *err)
{
	scoped(strings) argv = { 0 };
	const struct task_request request = { work->order->record, &work->service, .argv = &argv,
					      .timeout_s = GIT_TIMEOUT_S, .isolated = true };

	work->service.workdir = "/tmp";
	strings_add_many(&argv, "/usr/bin/env", "-i", "PATH=/usr/bin:/bin", "sh", "-c", script,
			 "turn");
	strings_extend(&argv, arguments);
	return capture_run(work->host, &request, input, EXPORT_MAX, capture, err);
}

/*
 * A turn that a crash left running may still be writing, so the old /tmp is cleared after its end.
 */
static int clear_tmp(struct turn_work *work, struct error *err)
{
	const struct record *record = work->order->record;
	owned(char) tmp = layout_stack_path(work->order->data_dir, record->incarnation,
					    STACK_TURN_TMP);

	if (holder_remove(work->host, record->name, HOLDER_TURN, err) < 0 ||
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

	if (!sandbox_is_prepared(work->host, record) ||
	    !holder_pid(work->host, record->name, HOLDER_STACK))
		return sandbox_refuse_absent(work->host, record, err);
	if (holder_start(work->host, record, HOLDER_TURN, limit_s, err) < 0)
		return -1;
	return holder_await(work->host, record->name, HOLDER_TURN, err);
}

static int check_out(struct turn_work *work, struct error *err)
{
	const struct turn_order *order = work->order;
	const struct run *run = order->run;
	owned(char) branch = run_branch(run);
	owned_fd input = open(order->data_dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0400);
	scoped(buffer) notes = { 0 };
	scoped(strings) arguments = { 0 };
	scoped(capture) capture = { 0 };

	notes_compile(order->data_dir, run, &notes);
	if (input < 0 || fd_write_all(input, notes.data, notes.size) < 0)
		return error_errno(err, "cannot make a file in '%s'", order->data_dir);
	if (pack_export_history(work->mirror, run->basis, run_head(run), input, err) < 0)
		return -1;

	owned_fd reader = fd_reopen_reading(input);

	if (reader < 0)
		return error_errno(err, "cannot read a file in '%s'", order->data_dir);
	strings_addf(&arguments, "%zu", notes.size);
	strings_add_many(&arguments, branch, run->basis, run_head(run), order->persona->name);
	if (run_script(work, check_out_script, &arguments, reader, &capture, err) < 0)
		return -1;
	if (capture.end.status == 0)
		return 0;
	/* Git's output stays out of the error, since that goes into the audit trail. */
	fputs(buffer_text(&capture.errors), stderr);
	return error_set(err, FAULT_TRANSIENT, "git cannot make a checkout in the stack");
}

static void describe_turn(const struct turn_order *order, const char *prompt, struct pairs *env)
{
	const struct run *run = order->run;

	pairs_set(env, "HOME", HOME);
	pairs_set(env, "PADDOCK_RUN", run->id);
	pairs_set(env, "PADDOCK_PERSONA", order->persona->name);
	pairs_setf(env, "PADDOCK_TURN", "%zu", run->turns.count + 1);
	pairs_setf(env, "PADDOCK_BUDGET", "%u", run->workflow->autonomy_budget);
	pairs_set(env, "PADDOCK_TASK", run->task);
	pairs_set(env, "PADDOCK_VERIFY", order->verify);
	pairs_set(env, "PADDOCK_PROMPT", prompt ? prompt : "/dev/null");
	pairs_set(env, "PADDOCK_MAIN", MAIN);
	pairs_set(env, "PADDOCK_NOTES", NOTES);
	pairs_set(env, "PADDOCK_NOTE", NOTE);
	pairs_set(env, "PADDOCK_VERDICT", VERDICT);
}

/* From here on, FAULT_INPUT is the persona's doing. */
static int run_persona(struct turn_work *work, const struct persona_command *command,
		       struct error *err)
{
	const struct persona *persona = work->order->persona;
	owned(char) label = text_format("turn/%s", persona->name);
	scoped(pairs) env = { 0 };
	const struct task_request request = {
		.record = work->order->record,
		.service = &work->service,
		.argv = &command->argv,
		.env = &env,
		.label = label,
		.timeout_s = persona->timeout_s,
		.isolated = true,
	};
	owned(task) task = NULL;
	struct task_end end;

	work->service.workdir = CHECKOUT;
	describe_turn(work->order, command->prompt, &env);
	if (task_start(work->host, &request, &task, err) < 0)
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

/*
 * Refuses a head that lacks a source of the stack. The stack's request would be withdrawn for that,
 * which would end the run.
 */
static int check_sources(const struct turn_work *work, const char *head, struct error *err)
{
	const struct release *release = work->order->record->release;

	list_each (entry, &release->sources.ids) {
		const struct repo_source source = { head, entry->key, release->spec_directory };
		owned(char) id = NULL;

		if (!source_key_is_path(entry->key) ||
		    repo_source_id(work->repo, &source, &id, err) == 0)
			continue;
		if (err->kind == FAULT_TRANSIENT)
			return -1;
		return error_set(err, FAULT_INPUT, "it left the stack without its source '%s'",
				 entry->key);
	}
	return 0;
}

static int admit_commits(const struct turn_work *work, const char *bundle, size_t size,
			 struct turn *turn, struct error *err)
{
	const struct run *run = work->order->run;
	owned(char) directory = notes_directory(work->order->data_dir, run->id);
	owned(char) quarantine = text_format("%s/quarantine", directory);
	const struct bundle_rules rules = { work->mirror, quarantine, run_head(run),
					    run->workflow->autonomy_budget };
	const char *touched = NULL;

	if (bundle_admit(&rules, bundle, size, &turn->head, &turn->commits, err) < 0 ||
	    check_sources(work, turn->head, err) < 0 ||
	    guarded_paths_find_changed(work->repo, run, run_head(run), turn->head, &touched, err) <
		    0)
		return -1;
	turn->touched = text_copy(touched);
	return 0;
}

static int import_results(struct turn_work *work, struct turn *turn, struct error *err)
{
	const struct run *run = work->order->run;
	scoped(strings) arguments = { 0 };
	scoped(capture) capture = { 0 };

	strings_add(&arguments, run_head(run));
	strings_addf(&arguments, "%d", NOTE_MAX);
	if (run_script(work, export_script, &arguments, -1, &capture, err) < 0)
		return -1;
	if (capture.truncated)
		return error_set(err, FAULT_INPUT, "its commits take more than %d MiB",
				 EXPORT_MAX >> 20);

	const char *verdict = buffer_text(&capture.output), *end = verdict + capture.output.size;
	const char *note = verdict + strlen(verdict) + 1;

	if (capture.end.status != 0 || note >= end || note + strlen(note) >= end)
		return error_set(err, FAULT_INPUT, "its checkout no longer follows the branch");

	const char *bundle = note + strlen(note) + 1;

	if (read_verdict(verdict, &turn->verdict, err) < 0 ||
	    note_write(work->order->data_dir, run, run->turns.count + 1, note, err) < 0)
		return -1;
	return bundle < end ? admit_commits(work, bundle, (size_t)(end - bundle), turn, err) : 0;
}

static int turn_take(const struct turn_order *order, struct turn *turn, struct error *err)
{
	const struct run *run = order->run;
	scoped(turn_work) work = { order, layout_path(order->data_dir, LAYOUT_REPOSITORY),
				   .service = { .name = "turn", .type = SERVICE_STORE } };
	scoped(persona_command) command = { 0 };

	if (host_connect_inside(order->data_dir, &work.host, err) < 0 ||
	    repo_open_own(work.mirror, &work.repo, err) < 0 ||
	    persona_command_read(work.repo, run->basis, order->persona, MAIN, &command, err) < 0 ||
	    clear_tmp(&work, err) < 0 || start_holder(&work, err) < 0 || check_out(&work, err) < 0)
		return -1;
	if (run_persona(&work, &command, err) < 0 || import_results(&work, turn, err) < 0) {
		if (err->kind != FAULT_INPUT)
			return -1;
		turn_release(turn);
		*turn = (struct turn){ .verdict = TURN_REFUSED,
				       .refusal = text_one_line(err->text) };
		if (note_write(order->data_dir, run, run->turns.count + 1, "", err) < 0)
			return -1;
	}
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
