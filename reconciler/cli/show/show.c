#include "cli/show/show.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/table.h"

enum { LAST_LINES = 20 };

void show_untrusted(const struct buffer *bytes, const char *indent)
{
	for (const char *at = buffer_text(bytes), *end = at + bytes->size; at < end; at++) {
		owned(char) part = text_slice(at, strcspn(at, "\t\n"));
		owned(char) shown = text_one_line(part);

		fputs(shown, stdout);
		at += strlen(part);
		if (at < end && *at == '\n')
			printf("\n%s", indent);
		else if (at < end)
			fputs(*at == '\t' ? "\t" : "\\x00", stdout);
	}
}

/* With an escape sequence, a stack could hide a line from the person who reads its patch. */
void show_patch_bytes(const struct buffer *patch)
{
	if (isatty(STDOUT_FILENO))
		show_untrusted(patch, "");
	else
		fwrite(buffer_text(patch), 1, patch->size, stdout);
}

void show_errors(const json_t *report)
{
	const json_t *errors = json_object_get(report, "errors");

	fflush(stdout);
	json_each (item, errors) {
		scoped(error) err = {
			.text = text_copy(json_get_text(item, "message")),
			.hint = text_copy(json_get_text(item, "hint")),
		};

		if (json_get_text(item, "file"))
			err.place = text_format("%s:%d:%d", json_get_text(item, "file"),
						(int)json_get_number(item, "line"),
						(int)json_get_number(item, "column"));
		error_print(&err, stderr);
	}
}

static void print_excerpt_line(const json_t *line)
{
	owned(char) text = text_one_line(json_get_text(line, "text"));
	owned(char) source = text_one_line(json_get_text(line, "label"));

	fprintf(stderr, "  %s | %s\n", source, text);
}

static json_t *moment_or_null(int64_t moment_us)
{
	return moment_us ? json_integer(moment_us) : json_null();
}

static void show_lines_between(const struct invocation *cli, const char *stack, const char *label,
			       int64_t since_us, int64_t until_us)
{
	/* One line more than is shown tells whether any are left out. */
	owned(json) query = json_pack("{so si so so}", "service", json_text(label), "last",
				      LAST_LINES + 1, "since_us", moment_or_null(since_us),
				      "until_us", moment_or_null(until_us));
	scoped(error) err = { 0 };
	owned(json) page = NULL;

	fflush(stdout);
	if (label && client_call_stack(cli, "GET", stack, "/logs", query, &page, &err) < 0 &&
	    err.kind != FAULT_MISSING)
		error_print(&err, stderr);

	const json_t *lines = json_object_get(page, "lines");
	size_t count = json_array_size(lines), first = count > LAST_LINES ? count - LAST_LINES : 0;

	if (first > 0)
		fputs("  [earlier lines are left out; 'paddock logs' shows them]\n", stderr);
	for (size_t i = first; i < count; i++)
		print_excerpt_line(json_array_get(lines, i));
	if (json_get_flag(page, "more"))
		fputs("  [later lines are left out; 'paddock logs' shows them]\n", stderr);
}

void show_last_lines(const struct invocation *cli, const char *stack, const char *label,
		     int64_t since_us)
{
	show_lines_between(cli, stack, label, since_us, 0);
}

int show_failed_operation(const struct invocation *cli, const char *stack, const json_t *operation,
			  struct error *err)
{
	show_last_lines(cli, stack, json_get_text(operation, "culprit"),
			json_get_number(operation, "started_us"));
	return error_set(err, FAULT_INPUT, "%s", json_get_text(operation, "summary"));
}

void show_excerpt(const struct invocation *cli, const json_t *stack)
{
	const json_t *attempt = json_object_get(stack, "attempt");

	show_lines_between(cli, json_get_text(stack, "name"), json_get_text(stack, "culprit"),
			   json_get_number(attempt, "started_us"),
			   json_get_number(attempt, "ended_us"));
}

static void add_instance(struct table *table, const json_t *service, const json_t *instance,
			 bool one_of_several)
{
	const char *name = json_get_text(service, "name"), *url = json_get_text(service, "url");
	int pid = (int)json_get_number(instance, "pid");
	owned(char) label = one_of_several ?
				    text_format("%s/%d", name,
						(int)json_get_number(instance, "replica")) :
				    text_copy(name);
	owned(char) state = text_format("%s%s", json_get_text(instance, "state"),
					json_get_flag(instance, "held") ? " (on request)" : "");
	owned(char) process = pid ? text_format("%d", pid) : text_copy("-");
	owned(char) restarts = text_format("%d", (int)json_get_number(instance, "restarts"));

	table_add(table, label, json_get_text(service, "type"), state, process, restarts,
		  url ? url : "-");
}

void show_services(const json_t *stack, const char *only)
{
	const json_t *services = json_object_get(stack, "services");
	scoped(table) table = { 0 };

	table_add(&table, "SERVICE", "TYPE", "STATE", "PID", "RESTARTS", "URL");
	json_each (service, services) {
		const json_t *instances = json_object_get(service, "instances");

		if (only && !text_equal(only, json_get_text(service, "name")))
			continue;
		json_each (instance, instances)
			add_instance(&table, service, instance,
				     json_array_size(instances) > 1 ||
					     json_get_number(instance, "replica") > 1);
	}
	table_print(&table);
}

void show_operation(const json_t *operation)
{
	const char *summary = json_get_text(operation, "summary");
	owned(char) shown = text_one_line(summary ? summary : "");

	printf("%s %s: %s%s%s\n", json_get_text(operation, "action"),
	       json_get_text(operation, "stack"), json_get_text(operation, "result"),
	       summary ? "\n  " : "", shown);
}

bool show_is_healthy(const json_t *stack)
{
	static const char *const phases[] = { "ready", "sleeping", "waiting", "expired" };

	return text_index(json_get_text(stack, "phase"), phases, ARRAY_SIZE(phases)) >= 0;
}

static void show_urls(const json_t *service)
{
	const json_t *ports = json_object_get(service, "ports");
	const char *name = json_get_text(service, "name");

	if (json_get_text(service, "url"))
		printf("  %s: %s\n", name, json_get_text(service, "url"));
	json_each (port, ports)
		if (json_get_text(port, "url"))
			printf("  %s-%s: %s\n", name, json_get_text(port, "name"),
			       json_get_text(port, "url"));
}

void show_commits(const json_t *stack, const char *indent)
{
	scoped(pairs) commits = { 0 };

	json_get_pairs(stack, "commits", &commits);
	list_each (commit, &commits)
		printf("%ssource: %s at %.7s\n", indent, commit->key, commit->value);
}

void show_stack_line(const json_t *stack, const char *revision)
{
	const json_t *services = json_object_get(stack, "services");
	const char *name = json_get_text(stack, "name"), *phase = json_get_text(stack, "phase");
	const char *expires = json_get_text(stack, "expires"), *head = json_get_text(stack, "head");
	const char *own = head ? head : json_get_text(stack, "revision");

	/* A preview follows its own head, and not the main branch. */
	if (revision && head)
		revision = head;
	printf("stack %s ", name);
	if (text_equal(phase, "expired"))
		printf("expired at %s\n", expires);
	else if (text_equal(phase, "waiting"))
		printf("is waiting: %s\n", json_get_text(stack, "reason"));
	else if (json_get_flag(stack, "paused"))
		printf("stays at %.7s until 'paddock resume %s'\n", own, name);
	else
		printf("is %s%s at %.7s%s%s\n", text_equal(phase, "sleeping") ? "asleep, and " : "",
		       revision ? "up to date" : "ready", revision ? revision : own,
		       expires ? ", until " : "", expires ? expires : "");
	show_commits(stack, "  ");
	json_each (service, services)
		show_urls(service);
}

void show_failure(const struct invocation *cli, const json_t *stack)
{
	const char *reason = json_get_text(stack, "reason"), *phase = json_get_text(stack, "phase");
	scoped(error) err = { 0 };

	error_set(&err, FAULT_INPUT, "stack '%s' %s %s: %s", json_get_text(stack, "name"),
		  text_equal(phase, "failed") ? "has" : "is", phase,
		  reason ? reason : "it was interrupted");
	fflush(stdout);
	error_print(&err, stderr);
	show_excerpt(cli, stack);
}

int show_replacement(const struct invocation *cli, const json_t *status)
{
	const json_t *stack = json_array_get(json_object_get(status, "stacks"), 0);
	const json_t *operation = json_array_get(json_object_get(status, "operations"), 0);

	if (cli->json) {
		cli_print_json(status);
		return show_is_healthy(stack) ? EXIT_SUCCESS : EXIT_FAILURE;
	}
	show_operation(operation);
	if (!show_is_healthy(stack)) {
		show_failure(cli, stack);
		return EXIT_FAILURE;
	}
	show_stack_line(stack, NULL);
	return EXIT_SUCCESS;
}

char *show_size(double bytes)
{
	const char *unit = "KMGT";

	for (bytes /= 1024; bytes >= 1024 && unit[1]; unit++)
		bytes /= 1024;
	return text_format("%.1f%c", bytes, *unit);
}
