#include "compose/compose.h"

#include <string.h>

#include "base/text.h"
#include "compose/build.h"
#include "compose/environment.h"
#include "compose/leftovers.h"
#include "compose/lifecycle.h"
#include "compose/limits.h"
#include "compose/names.h"
#include "compose/ports.h"
#include "compose/program.h"
#include "compose/project_name.h"
#include "compose/readiness.h"
#include "compose/secrets.h"
#include "compose/source.h"
#include "compose/stores.h"
#include "compose/user.h"
#include "compose/variables.h"
#include "compose/volumes.h"
#include "compose/writer.h"
#include "spec/fields/name.h"
#include "spec/stack/document.h"
#include "spec/stack/stack.h"
#include "spec/yaml/limits.h"
#include "spec/yaml/parser.h"

static void compose_service_free(struct compose_service *service)
{
	if (!service)
		return;
	free(service->name);
	free(service->source);
	strings_release(&service->secrets);
	json_decref(service->json);
	free(service);
}

DEFINE_OWNED(compose_service)

static void import_release(struct import *import)
{
	map_release_with(&import->services, compose_service_free);
	list_each (secret, &import->secrets) {
		free(secret->name);
		free(secret->identity);
		free(secret->old_name);
		free(secret->file);
	}
	free(import->secrets.items);
	problems_release(&import->notes);
	strings_release(&import->host_names);
	strings_release(&import->defaulted);
	strings_release(&import->emptied);
	strings_release(&import->rooted);
	strings_release(&import->covered);
	strings_release(&import->inactive);
}

static void findings_release(struct findings *findings)
{
	strings_release(&findings->variables);
	strings_release(&findings->sensitive);
}

/* The profile "" is the active one while no other is. */
static bool has_active_profile(struct compose_service *service, const struct yaml_node *profiles)
{
	struct project *project = service->import->project;
	owned(char) of_project = substitute_in_project(project, "${COMPOSE_PROFILES}");
	scoped(strings) active = { 0 };

	strings_extend(&active, &project->query->profiles);
	if (active.count == 0)
		strings_split(&active, of_project, ", ");
	if (active.count == 0)
		strings_add(&active, "");
	list_each (profile, &profiles->list) {
		owned(char) name = substitute(service, "profiles", *profile, DIALECT_EMPTY);

		if (name && (strings_contain(&active, name) || strings_contain(&active, "*")))
			return true;
	}
	return profiles->list.count == 0;
}

/* Whether Compose would start the service. */
static bool is_active(struct compose_service *service)
{
	const struct yaml_node *profiles = yaml_node_get(service->node, "profiles");
	owned(char) scale = get_text(service, service->node, "scale");
	owned(char) replicas = get_text(service, yaml_node_get(service->node, "deploy"),
					"replicas");

	return !text_equal(scale, "0") && !text_equal(replicas, "0") &&
	       (!profiles || has_active_profile(service, profiles));
}

static bool is_name_taken(const struct import *import, const char *name)
{
	list_each (entry, &import->services)
		if (text_equal(((const struct compose_service *)entry->value)->name, name))
			return true;
	return map_get(&yaml_node_get(import->project->root, "services")->members, name);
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
}

static void add_service(struct import *import, const struct yaml_node *services, const char *name)
{
	owned(compose_service) service = xalloc(sizeof(*service));

	*service = (struct compose_service){ .import = import,
					     .old_name = name,
					     .at = yaml_node_key_position(services, name),
					     .node = yaml_node_get(services, name),
					     .json = json_object() };

	if (!service->node || service->node->kind != YAML_NODE_MAPPING) {
		add_note(service, service->at, "the service is left out: it is not a mapping");
	} else if (!is_active(service)) {
		strings_add(&import->inactive, name);
	} else if (import->services.count == LIMIT_SERVICES) {
		add_note(service, service->at, "the service is left out: the stack is full");
	} else {
		choose_name(service);
		strings_add(&import->host_names, service->name);
		map_put(&import->services, name, take(service));
	}
}

static json_t *finish_service(const struct compose_service *service)
{
	json_t *keys = service->json, *finished = json_object();
	const char *type = service->is_job ? "job" : is_store(service) ? "store" : NULL;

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

static void convert_service(struct compose_service *service, const char *stack)
{
	import_image(service, stack);
	import_commands(service);
	import_ports(service);
	import_names(service);
	import_healthcheck(service);
	import_dependencies(service);
	import_limits(service);
	import_environment(service);
	import_user(service);
	import_volumes(service);
	source_finish(service);
	note_service_leftovers(service);
}

/* The services of the import, in the order of the file. */
struct ordered {
	struct compose_service **items;
	size_t count;
};

static void ordered_release(struct ordered *ordered)
{
	free(ordered->items);
}

static void add_services(struct import *import, struct ordered *ordered)
{
	const struct yaml_node *services = yaml_node_get(import->project->root, "services");
	scoped(strings) names = { 0 };

	keys_in_order(services, &names);
	list_each (name, &names) {
		/* The map's own key outlives the list. */
		list_each (entry, &services->members)
			if (text_equal(entry->key, *name) &&
			    (!text_after(*name, "x-") ||
			     yaml_node_get(yaml_node_get(services, *name), "image")))
				add_service(import, services, entry->key);
		if (map_get(&import->services, *name))
			*list_add(ordered) = map_get(&import->services, *name);
	}
}

static json_t *convert(struct import *import, const char *stack)
{
	json_t *json = json_pack("{ss}", "name", stack);
	scoped(ordered) services = { 0 };

	add_services(import, &services);
	list_each (service, &services)
		survey_dependencies(*service);
	list_each (service, &services)
		convert_service(*service, stack);
	list_each (service, &services) {
		add_usual_port(*service);
		await_first_start(*service);
		import_lifecycle(*service);
	}
	list_each (service, &services)
		note_unchecked_dependencies(*service);
	finish_secrets(import, json);
	list_each (service, &services)
		json_object_set_new(object_at(json, "services"), (*service)->name,
				    finish_service(*service));
	note_top_leftovers(import);
	return json;
}

/* Records each secret whose name a service also gives to a variable. */
static void find_collisions(const struct import *import)
{
	list_each (secret, &import->secrets)
		list_each (entry, &import->services) {
			const struct compose_service *service = entry->value;

			if (json_object_get(json_object_get(service->json, "env"), secret->name))
				strings_add_once(&import->findings->variables, secret->name);
		}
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

/* Gives each note its own file and line, and drops those that say the same again. */
static void add_notes(struct import *import, struct problems *notes)
{
	const struct problem *last = NULL;

	problems_extend(&import->notes, &import->project->notes);
	problems_sort(&import->notes);
	list_each (note, &import->notes) {
		const struct input *input = inputs_find(&import->project->inputs, note->line);

		if (!last || last->line != note->line || !text_equal(last->message, note->message))
			problems_add(notes, input->name, note->line - input->lines_before,
				     note->column, "%s", note->message);
		last = note;
	}
}

static void add_remark(struct compose_result *result, const char *text, const struct strings *names)
{
	owned(char) joined = strings_join(names, ", ");

	if (names->count > 0)
		strings_addf(&result->remarks, "%s: %s", text, joined);
}

/* Nothing can tell whether these services will clash with another. */
static void list_without_port(const struct import *import, struct strings *names)
{
	list_each (entry, &import->services) {
		const struct compose_service *service = entry->value;

		if (import->services.count > 1 && !service->is_job &&
		    !json_object_get(service->json, "port"))
			strings_add(names, service->name);
	}
}

static void add_remarks(const struct import *import, struct compose_result *result)
{
	scoped(strings) without_port = { 0 };

	list_without_port(import, &without_port);
	add_remark(result, "not in '.env', so their defaults apply", &import->defaulted);
	add_remark(result, "kept in the stack's /state, without their present files",
		   &import->emptied);
	add_remark(result, "given 'user: root', as their images seem to change user at the start",
		   &import->rooted);
	add_remark(result, "mounts that hide what the build put there, and have only Git's files",
		   &import->covered);
	add_remark(result, "check that these listen on no port that another service uses",
		   &without_port);
	add_remark(result, "not imported, for want of a --profile or of replicas",
		   &import->inactive);
}

static int finish(struct import *import, const json_t *stack, struct compose_result *result,
		  struct error *err)
{
	add_notes(import, &result->notes);
	if (import->services.count == 0) {
		error_set(err, FAULT_INPUT, "'%s' has no service that would run",
			  import->project->query->file);
		if (result->notes.count > 0)
			return error_hint(err, "%s", result->notes.items->message);
		return import->inactive.count ? error_hint(err, "choose a profile with --profile") :
						-1;
	}
	add_remarks(import, result);
	list_secret_commands(import, result->name, &result->required, &result->optional);
	result->services = import->services.count;
	result->yaml = yaml_from_json(stack);
	return check_stack(result->yaml, err);
}

int compose_import(const struct compose_query *query, const struct buffer *contents,
		   struct compose_result *result, struct error *err)
{
	scoped(project) project = { query };
	scoped(findings) findings = { 0 };

	if (project_load(&project, contents, err) < 0)
		return -1;
	result->name = name_project(&project);
	/* The findings only grow, and hold only names from the files, so this ends. */
	for (;;) {
		size_t known = findings.variables.count + findings.sensitive.count;
		scoped(import) import = { &project, &findings };
		size_t sensitive = findings.sensitive.count;
		owned(json) stack = convert(&import, result->name);

		/* A variable that has turned out to be a secret collides with none. */
		if (findings.sensitive.count == sensitive)
			find_collisions(&import);
		if (findings.variables.count + findings.sensitive.count == known)
			return finish(&import, stack, result, err);
	}
}

void compose_result_release(struct compose_result *result)
{
	free(result->name);
	free(result->yaml);
	problems_release(&result->notes);
	strings_release(&result->remarks);
	strings_release(&result->required);
	strings_release(&result->optional);
	*result = (struct compose_result){ 0 };
}
