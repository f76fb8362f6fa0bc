#include "spec/stack/probes.h"

#include "base/text.h"
#include "spec/fields/forms.h"

enum { DEFAULT_INTERVAL_S = 10, INTERVAL_MAX_S = 3600, DEFAULT_FAILURES = 3, FAILURES_MAX = 100 };

/* The path goes into a request line as it is. */
static int refine_http_path(char **path, struct error *err)
{
	const char *end = *path;

	while (*end > ' ' && *end < 0x7f)
		end++;
	if (**path == '/' && !*end)
		return 0;
	error_set(err, FAULT_INPUT, "'%.60s' is not the path of a URL", *path);
	return error_hint(err, "write it like /health, with spaces and non-ASCII percent-encoded");
}

static void finish_ready(const struct field_context *context, const struct yaml_node *node,
			 void *object UNUSED)
{
	if (!context->partial && !yaml_node_get(node, "http") == !yaml_node_get(node, "command"))
		report_at(context->report, context->at, "%s needs either 'http' or 'command'",
			  context->name);
}

static const struct type type_http_path = { &form_text, .refine = refine_http_path,
					    .pattern = "^/[!-~]*$" };

static const struct field ready_fields[] = {
	{ "http", &type_http_path, offsetof(struct ready, http), 0,
	  "A path on the service's port that answers with success once it is ready." },
	{ "command", &type_command, offsetof(struct ready, command), 0,
	  "A command that exits with 0 once the service is ready." },
	{ 0 },
};

const struct type type_ready = { &form_object, .fields = ready_fields, .finish = finish_ready };

static void finish_health(const struct field_context *context, const struct yaml_node *node,
			  void *object UNUSED)
{
	if (yaml_node_get(node, "http") && yaml_node_get(node, "command"))
		report_at(context->report, context->at, "%s takes 'http' or 'command', not both",
			  context->name);
}

static void read_health(const struct type *type, const struct field_context *context,
			const struct yaml_node *node, void *slot)
{
	struct health *health = slot;

	health->on = node->kind == YAML_NODE_MAPPING;
	if (health->on)
		form_object.read(type, context, node, slot);
	else if (!field_is_flag(node, &health->on))
		field_expected(context, node, "true, false or a mapping");
	if (health->on && !health->interval_s)
		health->interval_s = DEFAULT_INTERVAL_S;
	if (health->on && !health->failures)
		health->failures = DEFAULT_FAILURES;
}

static json_t *health_to_json(const struct type *type, const void *slot)
{
	return form_object.to_json(type, slot);
}

static json_t *health_schema(const struct type *type)
{
	json_t *schema = form_object.schema(type);

	json_object_set_new(schema, "type", json_pack("[ss]", "boolean", "object"));
	return schema;
}

static void release_health(const struct type *type, void *slot)
{
	form_object.release(type, slot);
}

static const struct form form_health = { read_health, health_to_json, health_schema,
					 release_health };
static const struct type type_interval = { &form_duration, .min = 1, .max = INTERVAL_MAX_S };
static const struct type type_failures = { &form_number, .min = 1, .max = FAILURES_MAX };

static const struct field health_fields[] = {
	{ "http", &type_http_path, offsetof(struct health, check.http), 0,
	  "A path on the service's port that answers with success while it is healthy." },
	{ "command", &type_command, offsetof(struct health, check.command), 0,
	  "A command that exits with 0 while the service is healthy." },
	{ "interval", &type_interval, offsetof(struct health, interval_s), 0,
	  "The pause between two checks. The default is 10s." },
	{ "failures", &type_failures, offsetof(struct health, failures), 0,
	  "How many checks in a row must fail before it is restarted. The default is 3." },
	{ 0 },
};

static const struct foreign_key health_foreign[] = {
	{ "retries", "Paddock calls it 'failures'" },
	{ "start_period", "the checks begin once the service is ready" },
	{ "test", "Paddock calls it 'command'" },
	{ 0 },
};

const struct type type_health = { &form_health, .fields = health_fields, .foreign = health_foreign,
				  .finish = finish_health };

const struct ready *probes_health_check(const struct service *service)
{
	const struct ready *own = &service->health.check;

	return own->http || own->command.argv.count > 0 ? own : &service->ready;
}

void probes_check_without_port(const struct field_context *context, const struct yaml_node *node,
			       const struct service *service)
{
	const struct yaml_node *health = yaml_node_get(node, "health");
	struct report *report = context->report;

	if (service->ready.http)
		report_at(report, yaml_node_key_position(node, "ready"),
			  "%s has no 'port' for 'http' to ask", context->name);
	if (service->health.check.http) {
		report_at(report, yaml_node_key_position(node, "health"),
			  "%s has no 'port' for 'http' to ask", context->name);
	} else if (service->health.on && service_keeps_running(service) &&
		   !yaml_node_get(node, "ready") && !yaml_node_get(health, "command") &&
		   !yaml_node_get(health, "http")) {
		report_at(report, yaml_node_key_position(node, "health"),
			  "%s has neither 'port' nor 'ready' for 'health' to check", context->name);
		report_hint(report, "write 'health: {command: ...}'");
	}
}
