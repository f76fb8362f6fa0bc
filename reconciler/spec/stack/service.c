#include "spec/stack/service.h"

#include <string.h>

#include "base/text.h"
#include "spec/fields/cron.h"
#include "spec/fields/forms.h"
#include "spec/fields/name.h"
#include "spec/fields/time_zone.h"
#include "spec/stack/build.h"
#include "spec/stack/dockerfile.h"
#include "spec/stack/domains.h"
#include "spec/stack/env.h"
#include "spec/stack/image.h"
#include "spec/stack/links.h"
#include "spec/stack/mounts.h"
#include "spec/stack/ports.h"
#include "spec/stack/probes.h"
#include "spec/stack/secrets.h"
#include "spec/stack/sources.h"
#include "spec/stack/stop.h"
#include "spec/yaml/limits.h"

enum { READY_TIMEOUT_S = 60, RUN_TIMEOUT_S = 15 * 60, WEEK_S = 7 * 24 * 3600 };

/* What each type asks of the other keys. */
static const struct {
	const char *needs[2];
	const char *refuses[3];
	bool published;
	int64_t timeout_s;
} type_rules[] = {
	[SERVICE_WORKER] = { { "command" }, { 0 }, false, READY_TIMEOUT_S },
	[SERVICE_WEB] = { { "command", "port" }, { 0 }, true, READY_TIMEOUT_S },
	[SERVICE_STORE] = { { "command" }, { 0 }, false, READY_TIMEOUT_S },
	[SERVICE_JOB] = { { "command" }, { "port", "ready", "health" }, false, RUN_TIMEOUT_S },
	[SERVICE_CRON] = { { "command", "schedule" },
			   { "port", "ready", "health" },
			   false,
			   RUN_TIMEOUT_S },
	[SERVICE_STATIC] = { { "port" },
			     { "command", "image", "dockerfile" },
			     true,
			     READY_TIMEOUT_S },
};

/* The keys that only one type has. */
static const struct {
	const char *key;
	enum service_type type;
} special_keys[] = {
	{ "schedule", SERVICE_CRON },
	{ "timezone", SERVICE_CRON },
	{ "fallback", SERVICE_STATIC },
};

static void read_user(const struct type *type UNUSED, const struct field_context *context,
		      const struct yaml_node *node, void *slot)
{
	if (text_equal(node->text, "root")) {
		*(bool *)slot = true;
	} else if (node->kind != YAML_NODE_REFUSED) {
		field_expected(context, node, "root");
		report_hint(context->report, "without 'user', it runs as the stack's own user");
	}
}

static json_t *user_to_json(const struct type *type UNUSED, const void *slot)
{
	return *(const bool *)slot ? json_string("root") : NULL;
}

static json_t *user_schema(const struct type *type UNUSED)
{
	return json_pack("{ss ss}", "type", "string", "pattern", "^root$");
}

static const struct form form_user = { read_user, user_to_json, user_schema };

static void read_deploy(const struct type *type, const struct field_context *context,
			const struct yaml_node *node, void *slot)
{
	form_choice.read(type, context, node, slot);
	if (node->kind == YAML_NODE_MAPPING)
		report_hint(context->report, "Paddock has 'replicas' on the service itself");
}

/* The first choice is the default, which is left out as an absent key is. */
static json_t *choice_to_json(const struct type *type, const void *slot)
{
	return *(const unsigned *)slot == 0 ? NULL : form_choice.to_json(type, slot);
}

static json_t *choice_schema(const struct type *type)
{
	return form_choice.schema(type);
}

static void read_choice(const struct type *type, const struct field_context *context,
			const struct yaml_node *node, void *slot)
{
	form_choice.read(type, context, node, slot);
}

static const struct form form_deploy = { read_deploy, choice_to_json, choice_schema };
static const struct form form_restart = { read_choice, choice_to_json, choice_schema };
static const char *const restart_names[] = {
	[RESTART_ALWAYS] = "always", [RESTART_ON_FAILURE] = "on-failure", NULL
};
static const char *const deploy_names[] = {
	[DEPLOY_RESTART] = "restart", [DEPLOY_OVERLAP] = "overlap", NULL
};

static int refine_fallback(char **path, struct error *err)
{
	owned(char) below = text_copy(*path + (**path == '/'));

	if (refine_path(&below, err) < 0)
		return -1;
	if (*below == '/' || *below == '.' || strstr(below, "/.")) {
		error_set(err, FAULT_INPUT, "'%.60s' is no file that the site serves", *path);
		return error_hint(err, "write a path in the site, such as index.html");
	}
	text_move(path, take(below));
	return 0;
}

static void refuse_key(const struct field_context *context, const struct yaml_node *node,
		       enum service_type type, const char *key)
{
	if (yaml_node_get(node, key))
		report_at(context->report, yaml_node_key_position(node, key),
			  "%s has type %s, which takes no '%s'", context->name,
			  service_type_names[type], key);
}

static void check_type_rules(const struct field_context *context, const struct yaml_node *node,
			     enum service_type type)
{
	const char *const *needs = type_rules[type].needs;
	const char *const *refuses = type_rules[type].refuses;
	struct report *report = context->report;

	for (size_t i = 0; i < ARRAY_SIZE(type_rules->refuses) && refuses[i]; i++)
		refuse_key(context, node, type, refuses[i]);
	for (size_t i = 0; i < ARRAY_SIZE(special_keys); i++)
		if (special_keys[i].type != type)
			refuse_key(context, node, type, special_keys[i].key);
	if (context->partial)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(type_rules->needs) && needs[i]; i++)
		if (!yaml_node_get(node, needs[i]) &&
		    !(text_equal(needs[i], "command") && image_is_named(node)))
			report_at(report, context->at, "%s has type %s, which needs '%s'",
				  context->name, service_type_names[type], needs[i]);
	if (type == SERVICE_STORE && !yaml_node_get(node, "port") && !yaml_node_get(node, "ready"))
		report_at(report, context->at, "%s has type store, which needs 'port' or 'ready'",
			  context->name);
}

static void check_deploy(const struct field_context *context, const struct yaml_node *node,
			 const struct service *service)
{
	const struct yaml_node *deploy = yaml_node_get(node, "deploy");
	struct position at = yaml_node_key_position(node, "deploy");

	if (service->type == SERVICE_STATIC && deploy && text_equal(deploy->text, "restart")) {
		report_at(context->report, at, "%s has type static, which always overlaps",
			  context->name);
	} else if (service->deploy == DEPLOY_OVERLAP && !type_rules[service->type].published) {
		report_at(context->report, at, "%s has type %s, which cannot overlap",
			  context->name, service_type_names[service->type]);
		report_hint(context->report, "only a web service can");
	}
}

static void check_restart(const struct field_context *context, const struct yaml_node *node,
			  const struct service *service)
{
	if (service->restart == RESTART_ON_FAILURE &&
	    (!service_keeps_running(service) || service_overlaps(service)))
		report_at(context->report, yaml_node_key_position(node, "restart"),
			  "%s cannot have 'restart: on-failure', since it %s", context->name,
			  service_overlaps(service) ? "overlaps" : "is never restarted");
}

static void check_port_users(const struct field_context *context, const struct yaml_node *node,
			     const struct service *service)
{
	struct report *report = context->report;
	bool has_port = yaml_node_get(node, "port");

	if (service->replicas > 1 && !service_overlaps(service) &&
	    (service->type != SERVICE_WORKER || has_port)) {
		report_at(report, yaml_node_key_position(node, "replicas"),
			  "%s cannot have replicas", context->name);
		report_hint(
			report,
			"only a worker without a 'port' can, or a web service with 'deploy: overlap'");
	}
	/* For a type that is published by default, the missing port is reported already. */
	if (has_port || context->partial || type_rules[service->type].published)
		return;
	if (service->publish.on)
		report_at(report, yaml_node_key_position(node, "publish"),
			  "%s has no 'port' to publish", context->name);
	probes_check_without_port(context, node, service);
}

static void finish_service(const struct field_context *context, const struct yaml_node *node,
			   void *object)
{
	const struct yaml_node *type = yaml_node_get(node, "type");
	struct service *service = object;

	/* If the type is invalid or may be misspelled, it is unknown which rules apply. */
	if (type ? !text_equal(type->text, service_type_names[service->type]) : context->partial)
		return;
	check_type_rules(context, node, service->type);
	check_deploy(context, node, service);
	check_restart(context, node, service);
	check_port_users(context, node, service);
	image_check_service(context, node, service);
	if (!yaml_node_get(node, "publish"))
		service->publish.on = type_rules[service->type].published;
	if (service->type == SERVICE_STATIC)
		service->deploy = DEPLOY_RESTART; /* so that writing it out changes no digest */
	if (!service->replicas)
		service->replicas = 1;
	if (!service->timeout_s)
		service->timeout_s = type_rules[service->type].timeout_s;
}

static const struct type type_kind = { &form_choice, .names = service_type_names };
static const struct type type_user = { &form_user };
static const struct type type_deploy = { &form_deploy, .names = deploy_names };
static const struct type type_restart = { &form_restart, .names = restart_names };
static const struct type type_fallback = { &form_text, .refine = refine_fallback };
static const struct type type_after = { &form_set, .pattern = NAME_PATTERN };
static const struct type type_workdir = { &form_text, .refine = refine_path };
static const struct type type_replicas = { &form_number, .min = 1, .max = LIMIT_REPLICAS };
static const struct type type_timeout = { &form_duration, .min = 1, .max = WEEK_S };

#define AT(member) offsetof(struct service, member)

static const struct field service_fields[] = {
	{ "type", &type_kind, AT(type), 0, "How the service runs. The default is worker." },
	{ "command", &type_command, AT(command), 0,
	  "What to run: text for /bin/sh -c, or a list that is the arguments as written." },
	{ "expand", &type_flag, AT(expand), 0,
	  "Whether ${NAME} in a list of 'command' or 'entrypoint' stands for that variable." },
	{ "init", &type_command, AT(init), 0,
	  "A command that runs once in the life of the stack's state, before the service." },
	{ "port", &type_port, AT(port), 0, "The port that it listens on inside the stack." },
	{ "publish", &type_publish, AT(publish), FIELD_QUIET,
	  "Whether the host's loopback reaches the port, or on which port of the host." },
	{ "domains", &type_domains, AT(domains), FIELD_QUIET,
	  "Host names under which the front serves it, if its stack is lasting." },
	{ "ports", &type_extra_ports, AT(ports), FIELD_QUIET,
	  "The other ports that it listens on, by name." },
	{ "aliases", &type_aliases, AT(aliases), FIELD_QUIET,
	  "Its other host names inside the stack." },
	{ "allow", &type_allow, AT(allow), FIELD_QUIET, "The stacks that may link to it." },
	{ "restart", &type_restart, AT(restart), 0,
	  "With on-failure, a worker that exits with 0 is not started again." },
	{ "ready", &type_ready, AT(ready), 0, "How to tell that the service is ready." },
	{ "health", &type_health, AT(health), 0,
	  "How to tell that it still works. With true, the test for 'ready' is repeated." },
	{ "stop", &type_stop, AT(stop), 0, "How it is asked to stop, and how long it may take." },
	{ "deploy", &type_deploy, AT(deploy), 0,
	  "With overlap, the old instances of a web service serve until the new are ready." },
	{ "after", &type_after, AT(after), FIELD_QUIET,
	  "Services that must be ready first, and that stop only after it." },
	{ "env", &type_env, AT(env), 0, "Variables, laid over those of the stack." },
	{ "secrets", &type_secret_choice, AT(secrets), 0,
	  "The stack's secrets that are in its environment. The default is all of them." },
	{ "source", &type_source, AT(source), 0,
	  "The directory of a repository that it sees at /src, in place of the stack's." },
	{ "build", &type_build, AT(build), 0,
	  "A build of its source, in place of the stack's; it gets a /src of its own." },
	{ "workdir", &type_workdir, AT(workdir), 0,
	  "The working directory; a relative one is below /src." },
	{ "replicas", &type_replicas, AT(replicas), FIELD_QUIET,
	  "How many instances it has: a worker without a port, or a service that overlaps." },
	{ "schedule", &type_schedule, AT(schedule), 0,
	  "When a cron service runs: five cron fields, or a macro such as @daily." },
	{ "timezone", &type_time_zone, AT(timezone), 0,
	  "The time zone of the schedule, such as Europe/Berlin. The default is UTC." },
	{ "fallback", &type_fallback, AT(fallback), 0,
	  "The file that a static service answers with for a page that it does not have." },
	{ "timeout", &type_timeout, AT(timeout_s), FIELD_QUIET,
	  "How long it may take to become ready (60s), or a job or cron service to run (15m)." },
	{ "capacity", &type_service_capacity, AT(capacity), 0,
	  "Caps on each of its replicas, within those of the stack." },
	{ "user", &type_user, AT(root), 0,
	  "With root, it runs as root of the stack's own user namespace." },
	{ "image", &type_image, AT(image), 0,
	  "The OCI image that it runs in. Its entrypoint gets 'command' as arguments." },
	{ "dockerfile", &type_dockerfile, AT(dockerfile), 0,
	  "Builds the image that it runs in from its source, in place of 'image'." },
	{ "entrypoint", &type_command, AT(entrypoint), 0,
	  "Replaces the image's entrypoint, and drops the image's own command." },
	{ "mounts", &type_mounts, AT(mounts), 0,
	  "Paths in the image, and what each shows: state/NAME or src/PATH." },
	{ 0 },
};

static const struct foreign_key service_foreign[] = {
	{ "args", "put the program and its arguments in 'command'" },
	{ "container_name", "a service is known by its key under 'services'" },
	{ "depends_on", "Paddock calls it 'after'" },
	{ "env_file", "list the variables under 'env'" },
	{ "environment", "Paddock calls it 'env'" },
	{ "expose", "Paddock calls it 'port', and takes further ones under 'ports'" },
	{ "healthcheck",
	  "Paddock calls it 'ready', with 'http: PATH' or 'command'; 'health' repeats it" },
	{ "links", "the services of a stack reach each other by name; 'links' is the stack's key" },
	{ "networks", "the services of a stack already reach each other by name" },
	{ "stop_grace_period", "write 'stop: {timeout: ...}'" },
	{ "stop_signal", "write 'stop: {signal: ...}'" },
	{ "volumes", "keep data below /state, or give an image 'mounts'" },
	{ "working_dir", "Paddock calls it 'workdir'" },
	{ 0 },
};

const struct type type_service = { &form_object, .fields = service_fields,
				   .foreign = service_foreign, .finish = finish_service,
				   .overlay = OVERLAY_KEYS };

void service_omit_defaults(const struct service *service, json_t *json)
{
	if (!service->publish.port && service->publish.on == type_rules[service->type].published)
		json_object_del(json, "publish");
	if (service->timeout_s == type_rules[service->type].timeout_s)
		json_object_del(json, "timeout");
}
