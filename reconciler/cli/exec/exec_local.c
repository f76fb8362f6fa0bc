#include "cli/exec/exec_local.h"

#include <signal.h>

#include "base/digest.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "node/services/interactive.h"
#include "node/services/user_task.h"

/* The command's entry in the audit trail. */
struct audit_entry {
	const struct invocation *cli;
	int64_t operation;
};

/*
 * The transcript is refused by a reconciler that has run since before an upgrade, and if it has
 * more arguments than a request may have values. The command is then recorded without it.
 */
static int report(const struct invocation *cli, const char *stack, const char *path, json_t *body,
		  json_t **reply, struct error *err)
{
	for (;;) {
		int result = stack ? client_call_stack(cli, "POST", stack, path, body, reply, err) :
				     client_call(cli, "POST", path, body, reply, err);

		if (result == 0 || err->kind != FAULT_USAGE ||
		    json_object_del(body, "transcript") < 0)
			return result;
		error_release(err);
	}
}

/* Returns once the start is committed. Arguments can hold secrets, so only their digest is. */
static int report_start(struct audit_entry *entry, const struct exec_command *command,
			json_t **record, struct error *err)
{
	owned(char) digest = digest_arguments(&command->argv);
	/* A reconciler that predates "root" refuses it, so it is sent only when it is wanted. */
	owned(json) body = json_pack("{so ss so so* so}", "program",
				     json_text(command->argv.items[0]), "arguments", digest,
				     "service", json_text(command->service), "root",
				     command->root ? json_true() : NULL, "transcript",
				     exec_command_to_json(command));
	owned(json) reply = NULL;

	if (report(entry->cli, cli_operand(entry->cli, 0), "/sessions", body, &reply, err) < 0)
		return -1;
	entry->operation = json_get_number(reply, "operation");
	*record = json_incref(json_object_get(reply, "record"));
	return 0;
}

static int report_end(const json_t *outcome, void *context, struct error *err)
{
	const struct audit_entry *entry = context;
	const char *failure = json_get_text(outcome, "error");
	const int64_t status = json_get_flag(outcome, "abandoned") ?
				       128 + SIGKILL :
				       json_get_number(outcome, "exit_status");
	owned(char) path = text_format("/v1/operations/%lld", (long long)entry->operation);
	owned(json) body = failure ? json_pack("{ss}", "error", failure) :
				     json_pack("{sI}", "exit_status", (json_int_t)status);

	json_object_set(body, "transcript", json_object_get(outcome, "transcript"));
	if (report(entry->cli, NULL, path, body, NULL, err) < 0)
		return error_wrap(err, "cannot record how the command ended");
	return 0;
}

int exec_local_start(const struct invocation *cli, const struct exec_command *command,
		     const struct terminal *terminal, struct error *err)
{
	struct audit_entry entry = { .cli = cli };
	scoped(user_task) task = { 0 };
	owned(json) record = NULL;

	if (report_start(&entry, command, &record, err) < 0)
		return -1;
	if (user_task_prepare(cli->data_dir, record, command, &task, err) < 0) {
		owned(json) outcome = json_pack("{so}", "error", json_text(err->text));
		scoped(error) ignored = { 0 };

		report_end(outcome, &entry, &ignored);
		return -1;
	}
	return interactive_start(cli->data_dir, &task.request, terminal, report_end, &entry, err);
}
