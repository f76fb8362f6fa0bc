#include "model/run.h"

#include "base/text.h"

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

json_t *turn_to_json(const struct turn *turn)
{
	return json_pack("{ss ss ss si so so}", "persona", turn->persona, "verdict",
			 verdict_names[turn->verdict], "head", turn->head, "commits", turn->commits,
			 "refusal", json_text(turn->refusal), "touched", json_text(turn->touched));
}

int turn_from_json(const json_t *json, struct turn *turn, struct error *err)
{
	*turn = (struct turn){ .persona = text_copy(json_get_text(json, "persona")),
			       .head = text_copy(json_get_text(json, "head")),
			       .commits = (unsigned)json_get_number(json, "commits"),
			       .refusal = text_copy(json_get_text(json, "refusal")),
			       .touched = text_copy(json_get_text(json, "touched")) };
	if (turn->persona && text_is_hex(turn->head) &&
	    turn_verdict_from_name(json_get_text(json, "verdict"), &turn->verdict))
		return 0;
	return error_set(err, FAULT_INPUT, "a turn is incomplete");
}

void turn_release(struct turn *turn)
{
	free(turn->persona);
	free(turn->head);
	free(turn->refusal);
	free(turn->touched);
	*turn = (struct turn){ 0 };
}

void run_free(struct run *run)
{
	if (!run)
		return;
	free(run->id);
	free(run->name);
	free(run->file);
	workflow_free(run->workflow);
	free(run->task);
	free(run->actor);
	free(run->basis);
	strings_release(&run->guarded);
	list_each (turn, &run->turns)
		turn_release(turn);
	free(run->turns.items);
	free(run->reason);
	free(run->incarnation);
	free(run);
}

const char *run_head(const struct run *run)
{
	return run->turns.count > 0 ? run->turns.items[run->turns.count - 1].head : run->basis;
}

char *run_path(const char *id)
{
	return text_format(RUN_DIRECTORY "%s.json", id);
}

char *run_stack(const struct run *run)
{
	return text_format("run-%s", run->id);
}

char *run_branch(const struct run *run)
{
	return text_format(RUN_BRANCH_PREFIX "%s", run->id);
}

json_t *run_to_json(const struct run *run)
{
	owned(char) stack = run_stack(run);
	owned(char) branch = run_branch(run);
	json_t *turns = json_array();

	list_each (turn, &run->turns)
		json_array_append_new(turns, turn_to_json(turn));
	return json_pack("{si ss ss so so so so ss ss so so ss so so so so ss ss}", "version",
			 RUN_VERSION, "id", run->id, "workflow", run->name, "file",
			 json_text(run->file), "task", json_text(run->task), "actor",
			 json_text(run->actor), "started", json_moment(run->started), "phase",
			 phase_names[run->phase], "basis", run->basis, "reason",
			 json_text(run->reason), "pull_request",
			 run->pull ? json_integer(run->pull) : json_null(), "head", run_head(run),
			 "incarnation", json_text(run->incarnation), "turns", turns, "guarded",
			 json_from_strings(&run->guarded), "definition",
			 workflow_to_json(run->workflow), "stack", stack, "branch", branch);
}

int run_from_json(const json_t *json, struct run **out, struct error *err)
{
	int phase = text_index(json_get_text(json, "phase"), phase_names, ARRAY_SIZE(phase_names));
	owned(run) run = xalloc(sizeof(*run));

	if (json_check_version(json, RUN_VERSION, err) < 0)
		return -1;
	run->id = text_copy(json_get_text(json, "id"));
	run->name = text_copy(json_get_text(json, "workflow"));
	run->file = text_copy(json_get_text(json, "file"));
	run->task = text_copy(json_get_text(json, "task"));
	run->actor = text_copy(json_get_text(json, "actor"));
	run->started = json_get_moment(json, "started");
	run->basis = text_copy(json_get_text(json, "basis"));
	run->reason = text_copy(json_get_text(json, "reason"));
	run->pull = (unsigned)json_get_number(json, "pull_request");
	run->incarnation = text_copy(json_get_text(json, "incarnation"));
	json_get_strings(json, "guarded", &run->guarded);
	if (phase < 0 || !text_is_hex(run->id) || !run->name || !run->file || !run->task ||
	    !run->actor || !text_is_hex(run->basis) || !json_object_get(json, "definition"))
		return error_set(err, FAULT_INPUT, "the run is incomplete");
	run->phase = (enum run_phase)phase;
	json_each (turn, json_object_get(json, "turns"))
		if (turn_from_json(turn, list_add(&run->turns), err) < 0)
			return -1;
	if (workflow_from_json(json_object_get(json, "definition"), &run->workflow, err) < 0)
		return -1;
	*out = take(run);
	return 0;
}
