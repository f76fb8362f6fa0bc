/* paddock storage migrate */
#include "model/storage.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"

static bool is_in_files(const json_t *stack)
{
	return text_equal(json_get_text(stack, "storage"), STORAGE_NAME_FILES);
}

/* Adds the record keys of what is still in plain files. */
static void list_candidates(const json_t *status, const char *only, struct strings *keys)
{
	const json_t *stacks = json_object_get(status, "stacks");
	const json_t *removed = json_object_get(status, "removed");

	json_each (stack, stacks)
		if (is_in_files(stack) && (!only || text_equal(only, json_get_text(stack, "name"))))
			strings_add(keys, json_get_text(stack, "name"));
	json_each (kept, removed)
		if (is_in_files(kept) && (!only || text_equal(only, json_get_text(kept, "name"))))
			strings_addf(keys, "%s--%s", json_get_text(kept, "name"),
				     json_get_text(kept, "incarnation"));
}

/* A stack is started again before the next one stops. */
static int migrate(const struct invocation *cli, const char *key, json_t *operations,
		   struct error *err)
{
	owned(json) sync = json_pack("{ss sb}", "stack", key, "fetch", false);
	owned(json) operation = NULL;
	owned(json) status = NULL;
	bool is_kept_data = key[record_key_name_length(key)] != '\0';

	if (client_operate(cli, key, "/migrate", NULL, &operation, err) < 0 ||
	    (!is_kept_data && client_call(cli, "POST", "/v1/sync", sync, &status, err) < 0))
		return error_wrap(err, "cannot move '%s'", key);
	json_array_append(operations, operation);
	if (!cli->json)
		show_operation(operation);

	const json_t *stack = json_array_get(json_object_get(status, "stacks"), 0);

	if (stack && !show_is_healthy(stack))
		return error_set(err, FAULT_INPUT, "stack '%s' has moved, but is not ready: %s",
				 key, json_get_text(stack, "reason"));
	return 0;
}

static int require_pool(const json_t *status, struct error *err)
{
	const json_t *storage = json_object_get(status, "storage");

	if (!storage)
		return error_set(err, FAULT_DENIED, "only an administrator may do this");
	return storage_require_pool(text_equal(json_get_text(storage, "kind"), STORAGE_NAME_POOL),
				    err);
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *only = cli_operand(cli, 0);
	owned(json) report = json_pack("{s[]}", "operations");
	scoped(strings) keys = { 0 };
	owned(json) status = NULL;
	owned(json) named = NULL;
	int exit_status = EXIT_SUCCESS;

	if (client_call(cli, "GET", "/v1/stacks", NULL, &status, err) < 0 ||
	    require_pool(status, err) < 0)
		return -1;
	list_candidates(status, only, &keys);
	/* This fails for a name that is misspelt. */
	if (only && keys.count == 0 &&
	    client_call_stack(cli, "GET", only, "", NULL, &named, err) < 0)
		return -1;
	/* One that cannot move does not keep the others from moving. */
	list_each (key, &keys) {
		scoped(error) failure = { 0 };

		if (migrate(cli, *key, json_object_get(report, "operations"), &failure) < 0)
			exit_status = error_report(&failure);
	}
	if (cli->json)
		cli_print_json(report);
	else if (keys.count == 0)
		puts("nothing is left to move into the pool");
	return exit_status;
}

CLI_COMMAND(storage_migrate) = {
	.position = 205,
	.name = "storage migrate",
	.operands = "[STACK]",
	.max_operands = 1,
	.reports = true,
	.summary = "move existing stacks and kept data into the pool",
	.description =
		"Moves one stack, or all that are in plain files, one after another. Each is stopped\n"
		"while its files are copied. If the command is cut short, nothing is lost: run it\n"
		"again.",
	.example = "paddock storage migrate",
	.run = run,
};
