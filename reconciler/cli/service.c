/* paddock service */
#include <string.h>

#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"
#include "model/order.h"

struct target {
	const char *stack;
	char *service;
	uint64_t replica; /* 0 is all */
};

static void target_release(struct target *target)
{
	free(target->service);
}

static int parse_target(const struct invocation *cli, struct target *target, struct error *err)
{
	const char *written = cli_operand(cli, 2), *slash = strchr(written, '/');

	target->stack = cli_operand(cli, 1);
	target->service = text_slice(written, strcspn(written, "/"));
	if (slash && (!text_to_number(slash + 1, UINT16_MAX, &target->replica) || !target->replica))
		return error_set(err, FAULT_USAGE, "the replica in '%s' is not a number from 1",
				 written);
	return 0;
}

/* Cuts a service's status down to the one instance asked for. */
static int keep_one_instance(json_t *service, const struct target *target, struct error *err)
{
	const json_t *instances = json_object_get(service, "instances");
	json_t *instance = json_array_get(instances, target->replica - 1);

	if (!instance)
		return error_set(err, FAULT_MISSING, "service '%s' has only %zu replica%s",
				 target->service, json_array_size(instances),
				 plural(json_array_size(instances)));

	json_t *pid = json_object_get(instance, "pid");

	json_object_set(service, "state", json_object_get(instance, "state"));
	json_object_set_new(service, "pids",
			    json_is_null(pid) ? json_array() : json_pack("[O]", pid));
	json_object_set_new(service, "instances", json_pack("[O]", instance));
	return 0;
}

static int show_target(const struct invocation *cli, const struct target *target, struct error *err)
{
	owned(json) status = NULL;

	if (client_call_stack(cli, "GET", target->stack, "", NULL, &status, err) < 0)
		return -1;

	const json_t *stack = json_array_get(json_object_get(status, "stacks"), 0);
	const json_t *services = json_object_get(stack, "services");

	json_each (service, services) {
		if (!text_equal(json_get_text(service, "name"), target->service))
			continue;
		if (target->replica && keep_one_instance(service, target, err) < 0)
			return -1;
		if (cli->json)
			cli_print_json(service);
		else
			show_services(stack, target->service);
		return 0;
	}
	return error_set(err, FAULT_MISSING, "stack '%s' has no service '%s'", target->stack,
			 target->service);
}

static int act(const struct invocation *cli, const char *verb, const struct target *target,
	       struct error *err)
{
	owned(json) request = json_pack("{ss so sI}", "verb", verb, "service",
					json_text(target->service), "replica",
					(json_int_t)target->replica);
	owned(json) operation = NULL;

	if (client_call_stack(cli, "POST", target->stack, "/service", request, &operation, err) < 0)
		return -1;
	if (text_equal(json_get_text(operation, "result"), "ok"))
		return 0;
	return show_failed_operation(cli, target->stack, operation, err);
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *word = cli_operand(cli, 0);
	enum service_verb verb = VERB_START;
	bool acts = verb_from_name(word, &verb);
	scoped(target) target = { 0 };

	if (!acts && !text_equal(word, "status")) {
		error_set(err, FAULT_USAGE, "unknown action '%s'", word);
		return error_hint(err, "use start, stop, restart or status");
	}
	if (parse_target(cli, &target, err) < 0 || (acts && act(cli, word, &target, err) < 0))
		return -1;
	return show_target(cli, &target, err);
}

CLI_COMMAND(service) = {
	.position = 110,
	.name = "service",
	.operands = "start|stop|restart|status STACK SERVICE[/N]",
	.min_operands = 3,
	.max_operands = 3,
	.reports = true,
	.summary = "start, stop, restart or show one service",
	.description =
		"Acts on a service, or on its replica N, and waits until it is ready. A stop is\n"
		"recorded and holds until a start. Starting a job or a cron service runs it now.",
	.example = "paddock service restart shop mailer/2",
	.run = run,
};
