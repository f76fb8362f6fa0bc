#include "compose/compose.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "compose/environment.h"
#include "compose/leftovers.h"
#include "compose/limits.h"
#include "compose/ports.h"
#include "compose/program.h"
#include "compose/readiness.h"
#include "compose/volumes.h"
#include "compose/writer.h"
#include "spec/fields/name.h"
#include "spec/stack/document.h"
#include "spec/stack/image.h"
#include "spec/stack/stack.h"
#include "spec/yaml/limits.h"
#include "spec/yaml/parser.h"

static void compose_service_free(struct compose_service *service)
{
	if (!service)
		return;
	free(service->name);
	json_decref(service->json);
	free(service);
}

DEFINE_OWNED(compose_service)

static void import_release(struct import *import)
{
	map_release_with(&import->services, compose_service_free);
	pairs_release(&import->secrets);
	pairs_release(&import->secret_origins);
	pairs_release(&import->variables);
	pairs_release(&import->defaulted);
}

static bool is_zero(const struct yaml_node *node)
{
	return node && text_equal(node->text, "0");
}

/* Why the stack does not get the service, or NULL. */
static const char *reason_to_skip(const struct import *import, const struct yaml_node *node)
{
	const struct yaml_node *profiles = yaml_node_get(node, "profiles");

	if (!node || node->kind != YAML_NODE_MAPPING)
		return "it is not a mapping";
	if (profiles && (profiles->kind != YAML_NODE_LIST || profiles->list.count > 0))
		return "it runs only with one of its 'profiles'";
	if (is_zero(yaml_node_get(node, "scale")) ||
	    is_zero(yaml_node_get(yaml_node_get(node, "deploy"), "replicas")))
		return "it has no replicas";
	return import->services.count == LIMIT_SERVICES ? "the stack is full" : NULL;
}

static bool is_name_taken(const struct import *import, const char *name)
{
	list_each (entry, &import->services)
		if (text_equal(((const struct compose_service *)entry->value)->name, name))
			return true;
	return map_get(&yaml_node_get(import->root, "services")->members, name);
}

/* A service whose name is valid keeps it. Any other gets a valid name that is still free. */
static void choose_name(struct compose_service *service)
{
	scoped(error) invalid = { 0 };

	if (name_check(service->old_name, &invalid) == 0) {
		service->name = text_copy(service->old_name);
		return;
	}

	owned(char) stem = name_from(service->old_name);

	service->name = text_copy(stem);
	for (unsigned number = 2; is_name_taken(service->import, service->name); number++) {
		owned(char) numbered = text_format("%.30s-%u", stem, number);

		text_move(&service->name, name_from(numbered));
	}
	add_note(service, service->at, "it is now called '%s'; change the addresses that name it",
		 service->name);
}

static void add_service(struct import *import, const struct yaml_node *services, const char *name)
{
	owned(compose_service) service = xalloc(sizeof(*service));

	*service = (struct compose_service){ .import = import,
					     .old_name = name,
					     .at = yaml_node_key_position(services, name),
					     .node = yaml_node_get(services, name),
					     .json = json_object() };

	const char *reason = reason_to_skip(import, service->node);

	if (reason) {
		add_note(service, service->at, "the service is left out: %s", reason);
		return;
	}
	choose_name(service);
	map_put(&import->services, name, take(service));
}

/* A store differs from the rest only in children, where it starts before `on_clone`. */
static bool is_store(const json_t *service)
{
	static const char *const stores[] = { "mariadb",  "memcached", "mongo", "mysql", "postgis",
					      "postgres", "rabbitmq",  "redis", "valkey" };
	owned(char) repository = reference_repository(json_get_text(service, "image"));

	return text_index(path_name(repository), stores, ARRAY_SIZE(stores)) >= 0 &&
	       (json_object_get(service, "port") || json_object_get(service, "ready")) &&
	       !json_object_get(service, "replicas");
}

/*
 * Docker makes a volume for an image's VOLUME by itself, and Paddock does not. A Compose file may
 * rely on that, so the user is told.
 */
static void note_store_without_volume(const struct compose_service *service)
{
	const char *target = NULL;
	json_t *origin = NULL;

	json_object_foreach (json_object_get(service->json, "mounts"), target, origin)
		if (mount_below(json_string_value(origin), "state"))
			return;
	add_note(service, service->at,
		 "it has no volume, so a restart loses what it stores; to keep that, add 'mounts'");
}

static json_t *finish_service(const struct compose_service *service)
{
	json_t *keys = service->json, *finished = json_object();
	const char *type = service->is_job ? "job" : is_store(keys) ? "store" : NULL;

	if (!type && json_object_get(keys, "publish")) {
		type = "web";
		if (json_get_flag(keys, "publish"))
			json_object_del(keys, "publish");
	}
	if (type)
		json_object_set_new(finished, "type", json_text(type));
	json_object_update(finished, keys);
	return finished;
}

static json_t *convert_service(struct compose_service *service, const char *stack)
{
	import_image(service, stack);
	import_commands(service);
	import_user(service);
	import_ports(service);
	import_healthcheck(service);
	import_dependencies(service);
	import_limits(service);
	import_environment(service);
	import_volumes(service);
	note_service_leftovers(service);
	if (!service->is_job && is_store(service->json))
		note_store_without_volume(service);
	return finish_service(service);
}

static json_t *convert(struct import *import, const struct strings *names, const char *stack)
{
	json_t *json = json_pack("{ss}", "name", stack), *services = json_object();

	list_each (entry, &import->services) {
		survey_environment(entry->value);
		survey_dependencies(entry->value);
	}
	list_each (name, names) {
		struct compose_service *service = map_get(&import->services, *name);

		if (service)
			json_object_set_new(services, service->name,
					    convert_service(service, stack));
	}
	note_top_leftovers(import);
	if (import->secrets.count > 0)
		json_object_set_new(json, "secrets", json_from_pairs(&import->secrets));
	json_object_set_new(json, "services", services);
	return json;
}

/* As for Compose, the project is called by its `name` or else by its directory. */
static char *name_stack(const struct compose_query *query, const struct yaml_node *root)
{
	const struct yaml_node *own = yaml_node_get(root, "name");
	bool usable = own && own->text && !strchr(own->text, '$');
	owned(char) name = name_from(usable ? own->text : path_name(query->directory));
	owned(char) unreserved = text_format("%s%s", text_after(name, "pr-") ? "x" : "", name);

	return query->name ? text_copy(query->name) : name_from(unreserved);
}

/* Each key has been checked alone. The whole can still be too large. */
static int check_stack(const char *yaml, struct error *err)
{
	scoped(problems) problems = { 0 };
	struct report report = { "", &problems };
	scoped(trees) trees = { 0 };

	trees_parse(yaml, strlen(yaml), &trees, &report);
	list_each (tree, &trees)
		stack_free(document_read(tree->root, NULL, &report));
	if (problems.count == 0)
		return 0;
	return error_set(err, FAULT_INPUT, "the stack would be invalid: %s",
			 problems.items[0].message);
}

static int read_file(const char *file, const struct buffer *contents, struct trees *trees,
		     struct error *err)
{
	scoped(problems) problems = { 0 };
	struct report report = { file, &problems };

	trees_parse(buffer_text(contents), contents->size, trees, &report);
	if (trees->count > 1)
		report_at(&report, trees->items[1].root->at, "only one document can be imported");
	if (problems.count > 0)
		return problem_to_error(problems.items, err);
	if (trees->count > 0 && yaml_node_get(trees->items[0].root, "services"))
		return 0;
	return error_set(err, FAULT_INPUT, "'%s' is not a Compose file: it has no 'services'",
			 file);
}

int compose_import(const struct compose_query *query, const struct buffer *contents,
		   struct compose_result *result, struct error *err)
{
	scoped(trees) trees = { 0 };
	scoped(strings) names = { 0 };

	if (read_file(query->file, contents, &trees, err) < 0)
		return -1;

	scoped(import) import = { query, trees.items[0].root, &result->notes };
	const struct yaml_node *services = yaml_node_get(import.root, "services");

	keys_in_order(services, &names);
	list_each (name, &names)
		if (!text_after(*name, "x-") ||
		    yaml_node_get(yaml_node_get(services, *name), "image"))
			add_service(&import, services, *name);
	if (import.services.count == 0) {
		error_set(err, FAULT_INPUT, "'%s' has no service that would run", query->file);
		return result->notes.count ? error_hint(err, "%s", result->notes.items->message) :
					     -1;
	}
	result->name = name_stack(query, import.root);
	result->services = import.services.count;

	owned(json) stack = convert(&import, &names, result->name);

	result->yaml = yaml_from_json(stack);
	problems_sort(&result->notes);
	return check_stack(result->yaml, err);
}

void compose_result_release(struct compose_result *result)
{
	free(result->name);
	free(result->yaml);
	problems_release(&result->notes);
	*result = (struct compose_result){ 0 };
}
