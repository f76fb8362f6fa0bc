/*
 * The route that gives the status in Prometheus's text format. Every label is a name that has been
 * validated, so none needs escaping.
 */
#include "base/buffer.h"
#include "base/text.h"
#include "routes/continuation.h"
#include "routes/handlers.h"
#include "scheduler/disk_meter.h"
#include "status/status.h"

static void add_header(struct buffer *text, const char *name, const char *help)
{
	buffer_printf(text, "# HELP paddock_%s %s\n# TYPE paddock_%s %s\n", name, help, name,
		      text_ends_with(name, "_total") ? "counter" : "gauge");
}

static void add_host(struct buffer *text, const json_t *status)
{
	add_header(text, "build_info", "The version of the reconciler.");
	buffer_add_text(text, "paddock_build_info{version=\"" PADDOCK_VERSION "\"} 1\n");
	add_header(text, "errors", "The errors that the status lists.");
	buffer_printf(text, "paddock_errors %zu\n",
		      json_array_size(json_object_get(status, "errors")));
	add_header(text, "audit_backlog_commits", "Audit commits that the remote lacks.");
	buffer_printf(text, "paddock_audit_backlog_commits %lld\n",
		      (long long)json_get_number(json_object_get(status, "audit"), "backlog"));
}

static void add_operations(struct buffer *text, const struct ledger *ledger)
{
	add_header(text, "operations_total", "Audit commits since the reconciler started.");
	list_each (tally, ledger_tallies(ledger))
		buffer_printf(text, "paddock_operations_total{action=\"%s\",result=\"%s\"} %zu\n",
			      action_name(tally->action), result_name(tally->result), tally->count);
}

static void add_phases(struct buffer *text, const json_t *stacks)
{
	static const enum phase shown[] = { PHASE_PROVISIONING, PHASE_READY,   PHASE_FAILED,
					    PHASE_WAITING,	PHASE_HELD,    PHASE_EXPIRED,
					    PHASE_DESTROYING,	PHASE_SLEEPING };

	add_header(text, "stacks", "Stacks in each phase.");
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		size_t count = 0;

		json_each (stack, stacks)
			count += text_equal(json_get_text(stack, "phase"), phase_name(shown[i]));
		buffer_printf(text, "paddock_stacks{phase=\"%s\"} %zu\n", phase_name(shown[i]),
			      count);
	}
	add_header(text, "stack_ready", "1 if the stack is ready, or asleep.");
	json_each (stack, stacks)
		buffer_printf(text, "paddock_stack_ready{stack=\"%s\"} %d\n",
			      json_get_text(stack, "name"),
			      text_equal(json_get_text(stack, "phase"), phase_name(PHASE_READY)) ||
				      text_equal(json_get_text(stack, "phase"),
						 phase_name(PHASE_SLEEPING)));
}

static void add_use(struct buffer *text, const json_t *stacks)
{
	static const struct {
		const char *resource, *name, *help;
	} metrics[] = {
		{ "cpu", "stack_cpu_seconds_total", "Processor time that the stack has used." },
		{ "memory", "stack_memory_bytes", "Memory that the stack uses." },
		{ "tasks", "stack_tasks", "The stack's processes and threads." },
		{ "disk", "stack_disk_bytes", "Disk space that the stack uses." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		add_header(text, metrics[i].name, metrics[i].help);
		json_each (stack, stacks) {
			const json_t *capacity = json_object_get(stack, "capacity");
			const json_t *used = json_object_get(
				json_object_get(capacity, metrics[i].resource), "used");

			if (json_is_number(used))
				buffer_printf(text, "paddock_%s{stack=\"%s\"} %.15g\n",
					      metrics[i].name, json_get_text(stack, "name"),
					      json_number_value(used));
		}
	}
}

static int64_t service_restarts(const json_t *service)
{
	return json_get_number(service, "restarts");
}

static int64_t service_is_unhealthy(const json_t *service)
{
	return text_equal(json_get_text(service, "state"), "unhealthy");
}

static int64_t cron_failures(const json_t *service)
{
	return json_get_number(service, "failed_runs");
}

static int64_t cron_last_started(const json_t *service)
{
	return json_get_moment(json_object_get(service, "last_run"), "started");
}

static int64_t cron_last_has_failed(const json_t *service)
{
	const char *result = json_get_text(json_object_get(service, "last_run"), "result");

	return result && !text_equal(result, "ok");
}

/* A metric whose name starts with "cron_" is only for services of that type. */
static void add_of_services(struct buffer *text, const char *name, int64_t (*value)(const json_t *),
			    const json_t *stack)
{
	const json_t *services = json_object_get(stack, "services");

	json_each (service, services)
		if (!text_after(name, "cron_") ||
		    text_equal(json_get_text(service, "type"), "cron"))
			buffer_printf(text, "paddock_%s{stack=\"%s\",service=\"%s\"} %lld\n", name,
				      json_get_text(stack, "name"), json_get_text(service, "name"),
				      (long long)value(service));
}

static void add_services(struct buffer *text, const json_t *stacks)
{
	static const struct {
		const char *name, *help;
		int64_t (*value)(const json_t *service);
	} metrics[] = {
		{ "service_restarts_total", "How often systemd has restarted the service.",
		  service_restarts },
		{ "service_unhealthy", "1 if an instance of the service is unhealthy.",
		  service_is_unhealthy },
		{ "cron_failures_total", "Runs that did not end well.", cron_failures },
		{ "cron_last_run_failed", "1 if the last run did not end well.",
		  cron_last_has_failed },
		{ "cron_last_run_timestamp_seconds",
		  "When the last run that has ended began, or 0.", cron_last_started },
	};

	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		add_header(text, metrics[i].name, metrics[i].help);
		json_each (stack, stacks)
			add_of_services(text, metrics[i].name, metrics[i].value, stack);
	}
}

static void add_pool(struct buffer *text, const json_t *pool)
{
	if (!json_is_object(pool))
		return;
	add_header(text, "pool_size_bytes", "The size of the storage pool.");
	buffer_printf(text, "paddock_pool_size_bytes %lld\n",
		      (long long)json_get_number(pool, "size"));
	add_header(text, "pool_free_bytes", "What is free in the storage pool.");
	buffer_printf(text, "paddock_pool_free_bytes %lld\n",
		      (long long)json_get_number(pool, "free"));
}

static int64_t backup_succeeded_at(const json_t *backup)
{
	return json_get_moment(backup, "succeeded_at");
}

static int64_t backup_has_failed(const json_t *backup)
{
	return json_get_text(backup, "failure") != NULL;
}

static int64_t backup_is_late(const json_t *backup)
{
	return json_get_flag(backup, "overdue");
}

/* `owner` is a stack of the status or, for the host's own files, the status itself. */
static void add_backup(struct buffer *text, const char *name, int64_t (*value)(const json_t *),
		       const json_t *owner)
{
	const json_t *backup = json_object_get(owner, "backup");
	const char *stack = json_get_text(owner, "name");

	if (json_is_object(backup))
		buffer_printf(text, "paddock_%s{stack=\"%s\"} %lld\n", name, stack ? stack : "",
			      (long long)value(backup));
}

static void add_backups(struct buffer *text, const json_t *status)
{
	static const struct {
		const char *name, *help;
		int64_t (*value)(const json_t *backup);
	} metrics[] = {
		{ "backup_last_success_timestamp_seconds",
		  "When the last backup that succeeded began, or 0.", backup_succeeded_at },
		{ "backup_failed", "1 if the last backup failed.", backup_has_failed },
		{ "backup_overdue", "1 if a scheduled backup is overdue.", backup_is_late },
	};
	const json_t *stacks = json_object_get(status, "stacks");

	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		add_header(text, metrics[i].name, metrics[i].help);
		add_backup(text, metrics[i].name, metrics[i].value, status);
		json_each (stack, stacks)
			add_backup(text, metrics[i].name, metrics[i].value, stack);
	}
}

static void answer_with_metrics(const struct continued_call *call, const json_t *measured UNUSED)
{
	owned(json) status = status_report(&call->parts->status, NULL);
	const json_t *stacks = json_object_get(status, "stacks");
	scoped(buffer) text = { 0 };

	add_host(&text, status);
	add_operations(&text, call->parts->ledger);
	add_phases(&text, stacks);
	add_use(&text, stacks);
	add_services(&text, stacks);
	add_pool(&text, json_object_get(json_object_get(status, "storage"), "pool"));
	add_backups(&text, status);
	reply_result(&call->reply, json_text(buffer_text(&text)));
}

int get_metrics(const struct call *call, struct error *err UNUSED)
{
	const struct continued_call continued = call_continued(call);

	disk_meter_refresh(call->parts->disk_meter, continue_with(&continued, answer_with_metrics));
	return 0;
}
