#include "model/run.h"

#include "base/text.h"
#include "model/codec.h"

enum { RUN_VERSION = 1 };

static const char *const phase_names[] = {
	[RUN_RUNNING] = "running",     [RUN_MERGED] = "merged",	  [RUN_REVIEW] = "review",
	[RUN_UNCHANGED] = "unchanged", [RUN_STOPPED] = "stopped",
};

static const char *const verdict_names[] = {
	[TURN_CONTINUE] = "continue",
	[TURN_APPROVE] = "approve",
	[TURN_REJECT] = "reject",
	[TURN_REFUSED] = "refused",
};

const char *run_phase_name(enum run_phase phase)
{
	return phase_names[phase];
}

const char *turn_verdict_name(enum turn_verdict verdict)
{
	return verdict_names[verdict];
}

bool turn_verdict_from_name(const char *name, enum turn_verdict *verdict)
{
	int index = text_index(name, verdict_names, ARRAY_SIZE(verdict_names));

	if (index >= 0)
		*verdict = (enum turn_verdict)index;
	return index >= 0;
}

char *turn_describe(const struct turn *turn)
{
	const char *verdict = verdict_names[turn->verdict];

	if (turn->refusal)
		return text_format("%s: refused: %s", turn->persona, turn->refusal);
	if (turn->commits == 0)
		return text_format("%s: %s at %.7s", turn->persona, verdict, turn->head);
	return text_format("%s: %s at %.7s, after %u commit%s", turn->persona, verdict, turn->head,
			   turn->commits, plural(turn->commits));
}

const struct run_check *run_failed_check(const struct run *run)
{
	for (size_t i = run->checks.count; i-- > 0;)
		if (run->checks.items[i].result == CHECK_FAILED)
			return &run->checks.items[i];
	return NULL;
}

struct run_check *run_open_check(const struct run *run)
{
	if (run->checks.count == 0)
		return NULL;

	struct run_check *last = &run->checks.items[run->checks.count - 1];

	return last->result == CHECK_PENDING || last->result == CHECK_PASSED ? last : NULL;
}

const char *run_head_before(const struct run *run, size_t turn)
{
	size_t taken = turn - 1;

	for (size_t i = run->checks.count; i-- > 0;) {
		const struct run_check *check = &run->checks.items[i];

		if (check->result == CHECK_FAILED && check->after_turn == taken)
			return check->commit;
	}
	return taken > 0 ? run->turns.items[taken - 1].head : run->basis;
}

const char *run_head(const struct run *run)
{
	return run_head_before(run, run->turns.count + 1);
}

const char *run_tip(const struct run *run)
{
	for (size_t i = run->checks.count; i-- > 0 && run->checks.items[i].result != CHECK_FAILED;)
		if (run->checks.items[i].result == CHECK_PASSED)
			return run->checks.items[i].commit;
	return run_head(run);
}

const char *run_base(const struct run *run)
{
	const struct run_check *failed = run_failed_check(run);

	return failed ? failed->main : run->basis;
}

bool run_is_rival(const struct run *run, const struct run *other)
{
	return run != other && run->group && text_equal(run->group, other->group);
}

const struct run_request *run_request_of(const struct run *run, const char *incarnation)
{
	list_each (request, &run->requests)
		if (incarnation && text_equal(request->incarnation, incarnation))
			return request;
	return NULL;
}

char *run_path(const char *id)
{
	return text_format(RUN_DIRECTORY "%s.json", id);
}

char *run_first_stack(const struct run *run)
{
	return text_format("run-%s", run->id);
}

char *run_stack(const struct run *run)
{
	const struct run_check *failed = run_failed_check(run);

	return failed ? text_copy(failed->stack) : run_first_stack(run);
}

char *run_branch(const struct run *run)
{
	return text_format(RUN_BRANCH_PREFIX "%s", run->id);
}

static const struct codec codec_verdict = { CODEC_ENUM(verdict_names) };

static const struct codec_field turn_fields[] = {
	{ "persona", &codec_text, offsetof(struct turn, persona), CODEC_REQUIRED },
	{ "verdict", &codec_verdict, offsetof(struct turn, verdict), CODEC_REQUIRED },
	{ "head", &codec_hex, offsetof(struct turn, head), CODEC_REQUIRED },
	{ "commits", &codec_unsigned, offsetof(struct turn, commits) },
	{ "refusal", &codec_text, offsetof(struct turn, refusal) },
	{ "touched", &codec_text, offsetof(struct turn, touched) },
	{ "stack", &codec_text, offsetof(struct turn, stack), CODEC_OMIT_EMPTY },
	{ "actions", &codec_unsigned, offsetof(struct turn, actions),
	  CODEC_ZERO_AS_NULL | CODEC_OMIT_EMPTY },
	{ 0 },
};

static const struct codec codec_turn = { CODEC_STRUCT(turn, turn_fields) };

json_t *turn_to_json(const struct turn *turn)
{
	return codec_write(&codec_turn, turn);
}

int turn_from_json(const json_t *json, struct turn *turn, struct error *err)
{
	*turn = (struct turn){ 0 };
	return codec_read(&codec_turn, json, turn, err) < 0 ?
		       error_wrap(err, "cannot read a turn") :
		       0;
}

void turn_release(struct turn *turn)
{
	codec_release(&codec_turn, turn);
}

static const char *const result_names[] = {
	[CHECK_PENDING] = "pending",
	[CHECK_PASSED] = "passed",
	[CHECK_FAILED] = "failed",
	[CHECK_DROPPED] = "dropped",
};

static const struct codec codec_result = { CODEC_ENUM(result_names) };

static const struct codec_field check_fields[] = {
	{ "stack", &codec_text, offsetof(struct run_check, stack), CODEC_REQUIRED },
	{ "main", &codec_hex, offsetof(struct run_check, main), CODEC_REQUIRED },
	{ "commit", &codec_hex, offsetof(struct run_check, commit), CODEC_REQUIRED },
	{ "after_turn", &codec_unsigned, offsetof(struct run_check, after_turn) },
	{ "result", &codec_result, offsetof(struct run_check, result), CODEC_REQUIRED },
	{ "reason", &codec_text, offsetof(struct run_check, reason) },
	{ 0 },
};

static const struct codec_field request_fields[] = {
	{ "stack", &codec_text, offsetof(struct run_request, stack), CODEC_REQUIRED },
	{ "id", &codec_hex, offsetof(struct run_request, id), CODEC_REQUIRED },
	{ "incarnation", &codec_hex, offsetof(struct run_request, incarnation) },
	{ "is_fork", &codec_bool, offsetof(struct run_request, is_fork), CODEC_OMIT_EMPTY },
	{ 0 },
};

static const struct codec codec_check = { CODEC_STRUCT(run_check, check_fields) };
static const struct codec codec_request = { CODEC_STRUCT(run_request, request_fields) };

void run_request_release(struct run_request *request)
{
	codec_release(&codec_request, request);
}

static int read_workflow(const struct codec *codec UNUSED, const json_t *json, void *slot,
			 struct error *err)
{
	return workflow_from_json(json, slot, err);
}

static json_t *write_workflow(const struct codec *codec UNUSED, const void *slot)
{
	return workflow_to_json(*(struct workflow *const *)slot);
}

static void release_workflow(const struct codec *codec UNUSED, void *slot)
{
	workflow_free(*(struct workflow **)slot);
}

static json_t *derive_head(const void *run)
{
	return json_text(run_head(run));
}

static json_t *derive_stack(const void *run)
{
	owned(char) stack = run_stack(run);

	return json_text(stack);
}

static json_t *derive_branch(const void *run)
{
	owned(char) branch = run_branch(run);

	return json_text(branch);
}

/* It has no `own`, since a run is never copied. */
static const struct codec codec_workflow = { read_workflow, write_workflow, NULL,
					     release_workflow };
static const struct codec codec_phase = { CODEC_ENUM(phase_names) };
static const struct codec codec_turns = { CODEC_LIST(&codec_turn) };
static const struct codec codec_checks = { CODEC_LIST(&codec_check) };
static const struct codec codec_requests = { CODEC_LIST(&codec_request) };

static const struct codec_field run_fields[] = {
	{ "id", &codec_hex, offsetof(struct run, id), CODEC_REQUIRED },
	{ "workflow", &codec_text, offsetof(struct run, name), CODEC_REQUIRED },
	{ "file", &codec_text, offsetof(struct run, file), CODEC_REQUIRED },
	{ "task", &codec_text, offsetof(struct run, task), CODEC_REQUIRED },
	{ "actor", &codec_text, offsetof(struct run, actor), CODEC_REQUIRED },
	{ "api_key", &codec_text, offsetof(struct run, api_key), CODEC_OMIT_EMPTY },
	{ "group", &codec_hex, offsetof(struct run, group), CODEC_OMIT_EMPTY },
	{ "started", &codec_moment, offsetof(struct run, started) },
	{ "phase", &codec_phase, offsetof(struct run, phase), CODEC_REQUIRED },
	{ "basis", &codec_hex, offsetof(struct run, basis), CODEC_REQUIRED },
	{ "reason", &codec_text, offsetof(struct run, reason) },
	{ "pull_request", &codec_unsigned, offsetof(struct run, pull), CODEC_ZERO_AS_NULL },
	{ "head", .derive = derive_head },
	{ "incarnation", &codec_text, offsetof(struct run, incarnation) },
	{ "turns", &codec_turns, offsetof(struct run, turns) },
	{ "checks", &codec_checks, offsetof(struct run, checks), CODEC_OMIT_EMPTY },
	{ "requests", &codec_requests, offsetof(struct run, requests), CODEC_OMIT_EMPTY },
	{ "landing", &codec_int64, offsetof(struct run, landing),
	  CODEC_ZERO_AS_NULL | CODEC_OMIT_EMPTY },
	{ "gave_up_stack", &codec_bool, offsetof(struct run, gave_up_stack), CODEC_OMIT_EMPTY },
	{ "guarded", &codec_strings, offsetof(struct run, guarded) },
	{ "definition", &codec_workflow, offsetof(struct run, workflow), CODEC_REQUIRED },
	{ "stack", .derive = derive_stack },
	{ "branch", .derive = derive_branch },
	{ 0 },
};

static const struct codec codec_run = { CODEC_STRUCT(run, run_fields), .version = RUN_VERSION };

json_t *run_to_json(const struct run *run)
{
	return codec_write(&codec_run, run);
}

int run_from_json(const json_t *json, struct run **out, struct error *err)
{
	owned(run) run = xalloc(sizeof(*run));

	if (codec_read(&codec_run, json, run, err) < 0)
		return -1;
	*out = take(run);
	return 0;
}

void run_free(struct run *run)
{
	if (run)
		codec_release(&codec_run, run);
	free(run);
}
