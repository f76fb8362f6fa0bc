#include "routes/propose/proposer.h"

#include "base/digest.h"
#include "base/text.h"
#include "model/layout.h"
#include "model/pull.h"
#include "routes/call_workers.h"
#include "routes/propose/delivery.h"
#include "routes/propose/pull_text.h"
#include "scheduler/execs.h"

enum { EXPORT_TIMEOUT_S = 10 * 60 };

struct proposer {
	struct forge_queue *forge;
	struct map under_way; /* stack name -> struct proposing */
};

struct proposer *proposer_new(struct forge_queue *forge)
{
	struct proposer *proposer = xalloc(sizeof(*proposer));

	proposer->forge = forge;
	return proposer;
}

void proposer_free(struct proposer *proposer)
{
	while (proposer->under_way.count > 0)
		proposing_interrupt(proposer->under_way.items[0].value);
	map_release(&proposer->under_way);
	free(proposer);
}

static void on_exported(void *context, const json_t *commits, const struct error *failure)
{
	struct proposing *proposing = context;

	if (proposing->parts->stopping) {
		proposing_interrupt(proposing);
	} else if (failure) {
		proposing_finish(proposing, failure);
	} else {
		json_object_update(proposing->result, (json_t *)commits);
		delivery_start(proposing);
	}
}

static bool is_abandoned(const void *context)
{
	const struct proposing *proposing = context;

	return reply_is_abandoned(&proposing->reply);
}

/* Records that git is about to run in the stack, and gives the worker's arguments. */
static int begin_exec(const struct call *call, const char *title, json_t **arguments,
		      struct error *err)
{
	owned(json) entry = json_pack("{ss so}", "kind", "propose", "title", json_text(title));
	owned(char) digest = digest_text(title);
	const struct exec_start start = { .stack = call->parameter,
					  .program = "propose",
					  .arguments = digest,
					  .actor = call->actor,
					  .transcript = entry };

	if (map_get(&call->parts->proposer->under_way, call->parameter))
		return error_set(err, FAULT_TRANSIENT, "stack '%s' is proposing already",
				 call->parameter);
	if (call_workers_check_room(call->parts->call_workers, call->actor, err) < 0 ||
	    execs_begin(call->parts->execs, &start, arguments, err) < 0)
		return -1;
	return 0;
}

static struct proposing *add_call(const struct call *call, const struct record *record,
				  const char *title, const char *body)
{
	const struct setup *setup = call->parts->setup;
	struct proposer *proposer = call->parts->proposer;
	struct proposing *proposing = xalloc(sizeof(*proposing));

	*proposing = (struct proposing){
		.parts = call->parts,
		.forge = setup->config->forge.kind == FORGE_NONE ? NULL : proposer->forge,
		.under_way = &proposer->under_way,
		.caller = call->caller,
		.reply = call->reply,
		.stack = text_copy(record->name),
		.incarnation = text_copy(record->incarnation),
		.branch = text_format(PULL_AGENT_PREFIX "%s", record->name),
		.quarantine = layout_stack_path(setup->data_dir, record->incarnation, "quarantine"),
		.title = pull_text_title(title, call->actor),
		.body = pull_text_body(body, call->actor, record->name, setup->settings.host),
	};
	proposing->result = json_pack("{ss sn sn}", "branch", proposing->branch, "number", "url");
	map_put(&proposer->under_way, proposing->stack, proposing);
	return proposing;
}

int post_propose(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	const char *title = NULL, *body = NULL;
	const struct record *record = NULL;
	owned(json) arguments = NULL;

	if (json_need_text(call->body, "title", &title, err) < 0 ||
	    json_allow_text(call->body, "body", &body, err) < 0 ||
	    pull_text_check(title, body, err) < 0 ||
	    proposing_check(parts, call->caller, call->parameter, &record, err) < 0 ||
	    begin_exec(call, title, &arguments, err) < 0)
		return -1;

	/* A record lasts only until the next commit, and the exec has made one. */
	struct proposing *proposing = add_call(call, ledger_record(parts->ledger, call->parameter),
					       title, body);
	const struct call_work work = { .kind = "checkout-commits",
					.arguments = arguments,
					.timeout_s = EXPORT_TIMEOUT_S,
					.actor = call->actor,
					.reply = { on_exported, is_abandoned, proposing } };

	proposing->exec = (uint64_t)json_get_number(arguments, "operation");
	json_object_set_new(arguments, "main", json_text(tracker_main(parts->tracker)->revision));
	json_object_set_new(arguments, "quarantine", json_text(proposing->quarantine));
	call_workers_start(parts->call_workers, &work);
	return 0;
}
