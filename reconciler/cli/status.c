/* paddock status */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/show.h"
#include "cli/show/table.h"
#include "model/storage.h"

static bool is_up(const json_t *service)
{
	const char *state = json_get_text(service, "state");

	return text_equal(state, "running") || text_equal(state, "done") ||
	       text_equal(state, "scheduled");
}

/* "-" stands for none. */
static const char *cell(const json_t *stack, const char *key)
{
	return json_get_text(stack, key) ? json_get_text(stack, key) : "-";
}

/* "-" stands for a size that is unknown. */
static char *format_size(const json_t *bytes)
{
	return json_is_number(bytes) ? show_size(json_number_value(bytes)) : text_copy("-");
}

static void add_stack(struct table *table, const json_t *stack, bool lifetimes)
{
	const json_t *services = json_object_get(stack, "services");
	const char *detail = json_get_text(stack, "reason");
	scoped(strings) urls = { 0 };
	size_t up = 0;

	json_each (service, services) {
		up += is_up(service);
		if (json_get_text(service, "url"))
			strings_add(&urls, json_get_text(service, "url"));
	}

	owned(char) revision = text_format("%.7s", json_get_text(stack, "revision"));
	owned(char) phase = text_format("%s%s", json_get_text(stack, "phase"),
					json_get_flag(stack, "paused") ? ", paused" : "");
	owned(char) count = text_format("%zu/%zu", up, json_array_size(services));
	owned(char) joined = strings_join(&urls, " ");
	owned(char) disk = format_size(json_object_get(
		json_object_get(json_object_get(stack, "capacity"), "disk"), "used"));

	if (!detail)
		detail = json_get_text(stack, "activity");
	table_add(table, json_get_text(stack, "name"), phase, revision, count, disk);

	struct strings *row = &table->items[table->count - 1];

	if (lifetimes)
		strings_add_many(row, cell(stack, "parent"), cell(stack, "expires"));
	strings_add(row, detail ? detail : joined);
}

static void show_idle_data(const json_t *status)
{
	const json_t *removed = json_object_get(status, "removed");
	const json_t *unrecorded = json_object_get(status, "unrecorded");

	json_each (stack, removed)
		printf("the data of removed stack %s is kept until %s\n",
		       json_get_text(stack, "name"), json_get_text(stack, "kept_until"));
	json_each (path, unrecorded)
		printf("held: %s has no record, and is never touched\n", json_string_value(path));
}

static size_t count_in_files(const json_t *stacks)
{
	size_t count = 0;

	json_each (stack, stacks)
		count += text_equal(json_get_text(stack, "storage"), STORAGE_NAME_FILES);
	return count;
}

static void show_storage(const json_t *status)
{
	const json_t *storage = json_object_get(status, "storage");
	const char *kind = json_get_text(storage, "kind");
	const json_t *space = json_object_get(storage, kind);
	owned(char) size = format_size(json_object_get(space, "size"));
	owned(char) free_size = format_size(json_object_get(space, "free"));
	size_t in_files = count_in_files(json_object_get(status, "stacks")) +
			  count_in_files(json_object_get(status, "removed"));

	if (!storage)
		return;
	printf("storage: %s, with %s free of %s", kind, free_size, size);
	if (!text_equal(kind, STORAGE_NAME_POOL))
		fputs("; a pool would make clones and checkpoints instant", stdout);
	else if (in_files > 0)
		printf("; 'paddock storage migrate' moves %zu stack%s there", in_files,
		       plural(in_files));
	putchar('\n');
}

/* `owner` is a stack of the status or, for the host's own files, the status itself. */
static void show_backup_trouble(const json_t *owner)
{
	const json_t *backup = json_object_get(owner, "backup");
	const char *stack = json_get_text(owner, "name"),
		   *failure = json_get_text(backup, "failure");
	const char *succeeded_at = json_get_text(backup, "succeeded_at");
	bool overdue = json_get_flag(backup, "overdue");

	if (!failure && !overdue)
		return;
	printf("the backup of %s%s %s%s%s; %s%s\n", stack ? "stack " : "the host",
	       stack ? stack : "",
	       !failure ? "is overdue" :
	       overdue	? "is overdue, and has failed" :
			  "has failed",
	       failure ? ": " : "", failure ? failure : "",
	       succeeded_at ? "the last good one is from " : "none has succeeded yet",
	       succeeded_at ? succeeded_at : "");
}

static void show_failed_runs(const json_t *stack)
{
	const json_t *services = json_object_get(stack, "services");

	json_each (service, services) {
		const json_t *run = json_object_get(service, "last_run");
		const char *result = json_get_text(run, "result");

		if (!result || text_equal(result, "ok"))
			continue;
		printf("the last run of %s in stack %s, at %s, ", json_get_text(service, "name"),
		       json_get_text(stack, "name"), json_get_text(run, "started"));
		if (text_equal(result, "failed"))
			printf("exited with status %d\n", (int)json_get_number(run, "exit_status"));
		else
			puts(text_equal(result, "timeout") ? "ran out of time" : "was interrupted");
	}
}

static void show_host(const json_t *status)
{
	const json_t *audit = json_object_get(status, "audit");
	const json_t *stacks = json_object_get(status, "stacks");
	size_t backlog = (size_t)json_get_number(audit, "backlog");

	printf("host %s follows %s", json_get_text(status, "host"), json_get_text(status, "repo"));
	if (json_get_text(status, "revision"))
		printf(", %s at %.7s", json_get_text(status, "branch"),
		       json_get_text(status, "revision"));
	putchar('\n');
	if (backlog > 0)
		printf("%zu audit commit%s not pushed yet\n", backlog, plural(backlog));
	show_storage(status);
	show_idle_data(status);
	show_backup_trouble(status);
	json_each (stack, stacks) {
		show_backup_trouble(stack);
		show_failed_runs(stack);
	}
	if (json_array_size(stacks) > 0)
		putchar('\n');
}

static void show_all(const json_t *status)
{
	const json_t *stacks = json_object_get(status, "stacks");
	scoped(table) table = { 0 };
	bool lifetimes = false;

	/* Only an administrator is told about the host. */
	if (json_get_text(status, "host"))
		show_host(status);
	if (json_array_size(stacks) == 0) {
		puts("no stacks");
		return;
	}
	json_each (stack, stacks)
		lifetimes |= json_get_text(stack, "parent") || json_get_text(stack, "expires");
	table_add(&table, "STACK", "PHASE", "REVISION", "UP", "DISK");
	if (lifetimes)
		strings_add_many(table.items, "PARENT", "EXPIRES");
	strings_add(table.items, "DETAIL");
	json_each (stack, stacks)
		add_stack(&table, stack, lifetimes);
	table_print(&table);
}

static char *format_amount(const char *resource, const json_t *amount, const char *cpu_unit)
{
	double value = json_number_value(amount);

	if (!json_is_number(amount))
		return text_copy("-");
	if (text_equal(resource, "cpu"))
		return text_format("%g %s", value, cpu_unit);
	if (text_equal(resource, "tasks"))
		return text_format("%.0f", value);
	return show_size(value);
}

static void show_capacity(const json_t *capacity)
{
	static const char *const resources[] = { "cpu", "memory", "tasks", "disk" };
	scoped(table) table = { 0 };

	table_add(&table, "RESOURCE", "USED", "CAP");
	for (size_t i = 0; i < ARRAY_SIZE(resources); i++) {
		const json_t *pair = json_object_get(capacity, resources[i]);
		owned(char) used = format_amount(resources[i], json_object_get(pair, "used"), "s");
		owned(char) cap = format_amount(resources[i], json_object_get(pair, "cap"),
						"cores");

		table_add(&table, resources[i], used, cap);
	}
	putchar('\n');
	table_print(&table);
}

static void show_ports(const json_t *stack)
{
	const json_t *services = json_object_get(stack, "services");
	scoped(table) table = { 0 };

	table_add(&table, "PORT", "INSIDE", "URL");
	json_each (service, services) {
		const json_t *ports = json_object_get(service, "ports");

		json_each (port, ports) {
			owned(char) name = text_format("%s-%s", json_get_text(service, "name"),
						       json_get_text(port, "name"));
			owned(char) number = text_format("%d", (int)json_get_number(port, "port"));
			const char *url = json_get_text(port, "url");

			table_add(&table, name, number, url ? url : "-");
		}
	}
	if (table.count == 1)
		return;
	putchar('\n');
	table_print(&table);
}

static void show_links(const json_t *stack)
{
	const json_t *links = json_object_get(stack, "links");
	const json_t *services = json_object_get(stack, "services");

	json_each (link, links)
		printf("link %s:%d leads to %s, and is %s\n", json_get_text(link, "name"),
		       (int)json_get_number(link, "port"), json_get_text(link, "to"),
		       json_get_flag(link, "open") ? "open" : "closed");
	json_each (service, services) {
		scoped(strings) allowed = { 0 };

		json_get_strings(service, "allow", &allowed);

		owned(char) names = strings_join(&allowed, ", ");

		if (allowed.count > 0)
			printf("service %s allows links from %s\n", json_get_text(service, "name"),
			       names);
	}
}

static void show_gateways(const json_t *stack)
{
	const json_t *gateways = json_object_get(stack, "gateways");

	json_each (gateway, gateways) {
		long long used = json_get_number(gateway, "requests");
		long long limit = json_get_number(gateway, "max_requests");

		printf("gateway %s leads to %s: ", json_get_text(gateway, "name"),
		       json_get_text(gateway, "url"));
		if (json_is_null(json_object_get(gateway, "requests")))
			puts("its count of requests cannot be read");
		else if (limit)
			printf("%lld of %lld requests used\n", used, limit);
		else
			printf("%lld request%s so far\n", used, plural((size_t)used));
	}
}

static void show_domains(const json_t *stack)
{
	const json_t *services = json_object_get(stack, "services");

	json_each (service, services) {
		scoped(strings) domains = { 0 };

		json_get_strings(service, "domains", &domains);

		owned(char) names = strings_join(&domains, ", ");

		if (domains.count > 0)
			printf("domains of %s: %s\n", json_get_text(service, "name"), names);
	}
}

static void show_if_any(const char *label, const char *value)
{
	if (value)
		printf("%s: %s\n", label, value);
}

static void show_stack(const json_t *stack)
{
	const char *reason = json_get_text(stack, "reason");
	owned(char) shown = text_one_line(reason ? reason : "");
	const json_t *backup = json_object_get(stack, "backup");
	size_t checkpoints = (size_t)json_get_number(stack, "checkpoints");

	printf("stack %s: %s at %.7s%s%s\n", json_get_text(stack, "name"),
	       json_get_text(stack, "phase"), json_get_text(stack, "revision"), reason ? "\n" : "",
	       shown);
	show_commits(stack, "");
	if (json_get_flag(stack, "paused"))
		printf("paused: Git changes nothing until 'paddock resume %s'\n",
		       json_get_text(stack, "name"));
	show_if_any("activity", json_get_text(stack, "activity"));
	show_if_any("parent", json_get_text(stack, "parent"));
	show_if_any("expires", json_get_text(stack, "expires"));
	show_if_any("access", json_get_text(stack, "access"));
	show_domains(stack);
	show_if_any("console", json_get_text(stack, "console_url"));
	if (json_get_text(stack, "storage"))
		printf("storage: %s, with %zu checkpoint%s\n", json_get_text(stack, "storage"),
		       checkpoints, plural(checkpoints));
	show_if_any("backed up", json_get_text(backup, "succeeded_at"));
	show_backup_trouble(stack);
	show_failed_runs(stack);
	putchar('\n');
	show_services(stack, NULL);
	show_ports(stack);
	show_links(stack);
	show_gateways(stack);
	if (json_is_object(json_object_get(stack, "capacity")))
		show_capacity(json_object_get(stack, "capacity"));
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *stack = cli_operand(cli, 0);
	owned(json) status = NULL;

	if ((stack ? client_call_stack(cli, "GET", stack, "", NULL, &status, err) :
		     client_call(cli, "GET", "/v1/stacks", NULL, &status, err)) < 0)
		return -1;
	if (cli->json) {
		cli_print_json(status);
		return 0;
	}
	if (stack) {
		const json_t *only = json_array_get(json_object_get(status, "stacks"), 0);

		show_stack(only);
		show_excerpt(cli, only);
	} else {
		show_all(status);
	}
	show_errors(status);
	return 0;
}

CLI_COMMAND(status) = {
	.position = 70,
	.name = "status",
	.operands = "[STACK]",
	.max_operands = 1,
	.reports = true,
	.summary = "show the stacks, or the services of one",
	.description =
		"Shows each stack's phase and URLs, or one stack's services and its use\n"
		"against its caps, and any error in the specs or in reaching the repository.",
	.example = "paddock status shop",
	.run = run,
};
