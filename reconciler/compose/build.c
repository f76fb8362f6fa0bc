#include "compose/build.h"

#include <string.h>

#include "base/text.h"
#include "compose/file_secrets.h"
#include "compose/source.h"
#include "compose/variables.h"

/* Docker's builds have the network. Here they get it only if an instruction may need it. */
static bool may_download(const struct compose_query *query, const char *path)
{
	owned(char) absolute = text_format("%s/%s", query->top, path);
	scoped(buffer) contents = { 0 };
	scoped(strings) lines = { 0 };
	scoped(error) unreadable = { 0 };

	if (query->read_file(absolute, &contents, &unreadable) < 0)
		return true;
	strings_split(&lines, buffer_text(&contents), "\n");
	list_each (line, &lines) {
		const char *instruction = *line + strspn(*line, " \t");

		if (strncasecmp(instruction, "RUN", 3) == 0 ||
		    (strncasecmp(instruction, "ADD", 3) == 0 && strstr(instruction, "://")))
			return true;
	}
	return false;
}

/* An argument whose variable is not set is left to the default of its ARG instruction. */
static void import_arguments(struct compose_service *service, const struct yaml_node *build,
			     json_t *dockerfile)
{
	const struct dotenv *variables = &service->import->project->variables;
	owned(yaml_node) arguments = get_as_mapping(service, build, "args");
	scoped(strings) names = { 0 };

	keys_in_order(arguments, &names);
	list_each (name, &names) {
		const struct yaml_node *written = yaml_node_get(arguments, *name);
		struct position at = yaml_node_key_position(arguments, *name);
		owned(char) itself = text_format("${%s}", *name);
		const struct yaml_node passed = { .kind = YAML_NODE_SCALAR,
						  .at = at,
						  .text = itself };

		if (!written && !dotenv_find(variables, variables->count, *name))
			continue;

		owned(char) value = substitute(service, *name, written ? written : &passed,
					       DIALECT_EMPTY);
		owned(json) one = value ? json_pack("{so}", *name, json_text(value)) : NULL;

		if (one && strstr(value, "${"))
			add_note(service, at, "'%.60s' is left out: it holds '${'", *name);
		else if (one && is_valid_value(service, "env", one, at))
			json_object_update(object_at(dockerfile, "args"), one);
	}
}

static void import_build_secrets(struct compose_service *service, const struct yaml_node *build)
{
	const struct yaml_node *wanted = get_of_kind(service, build, "secrets", YAML_NODE_LIST);
	const struct yaml_node *defined = yaml_node_get(service->import->project->root, "secrets");
	scoped(strings) names = { 0 };
	scoped(strings) of_service = { 0 };

	if (!wanted)
		return;
	strings_extend(&of_service, &service->secrets);
	list_each (item, &wanted->list) {
		owned(char) source = (*item)->text ? text_copy((*item)->text) :
						     get_text(service, *item, "source");
		owned(char) target = get_text(service, *item, "target");
		const char *name = source ? declare_file_secret(service, source,
								yaml_node_get(defined, source),
								(*item)->at) :
					    NULL;

		if (name)
			strings_add_once(&names, name);
		if (name && !text_equal(name, target ? target : source))
			add_note(service, (*item)->at,
				 "the Dockerfile must now call this secret '%s'", name);
	}
	/* Only the build gets them. */
	strings_release(&service->secrets);
	strings_extend(&service->secrets, &of_service);
	if (names.count > 0)
		json_object_set_new(object_at(service->json, "build"), "secrets",
				    json_from_strings(&names));
}

/* Finds the context and the Dockerfile, or says why the build is left out. */
static bool locate(struct compose_service *service, const struct yaml_node *build,
		   struct checkout_path *context, struct checkout_path *file)
{
	const struct yaml_node *written = build->text ? build : yaml_node_get(build, "context");
	struct position at = written ? written->at : build->at;
	owned(char) directory = written ? substitute(service, "build", written, DIALECT_PATH) :
					  text_copy(".");
	owned(char) name = get_text(service, build, "dockerfile");

	if (!directory || (!name && yaml_node_get(build, "dockerfile")))
		return false;

	owned(char) path = name && *name == '/' ?
				   text_copy(name) :
				   text_format("./%s/%s", directory, name ? name : "Dockerfile");

	*context = find_in_checkout(service->import, directory, at);
	*file = find_in_checkout(service->import,
				 *directory == '/' && *path == '.' ? path + 2 : path, at);
	if (yaml_node_get(build, "dockerfile_inline"))
		add_note(service, at, "'build' is left out: put 'dockerfile_inline' into a file");
	else if (context->kind != COMPOSE_PATH_DIRECTORY)
		add_note(service, at,
			 "'build' is left out: '%.100s' is no directory of the repository",
			 directory);
	else if (file->kind != COMPOSE_PATH_FILE)
		add_note(service, at, "'build' is left out: '%.100s' is no file of the repository",
			 file->path ? file->path : path);
	else
		return true;
	return false;
}

static bool import_build(struct compose_service *service, const struct yaml_node *build)
{
	scoped(checkout_path) context = { 0 };
	scoped(checkout_path) file = { 0 };

	if (!locate(service, build, &context, &file))
		return false;

	owned(char) target = get_expanded(service, build, "target", DIALECT_EMPTY);
	json_t *dockerfile = json_pack("{so so}", "file", json_text(file.path), "context",
				       json_text(context.path));

	if (target && *target)
		json_object_set_new(dockerfile, "target", json_text(target));
	import_arguments(service, build, dockerfile);
	if (!set_if_valid(service, "dockerfile", dockerfile, build->at))
		return false;
	source_include(service, &context);
	source_include(service, &file);
	if (may_download(service->import->project->query, file.path))
		json_object_set_new(object_at(service->json, "build"), "egress",
				    json_pack("[s]", "*"));
	import_build_secrets(service, build);
	note_other_keys(service, build, "args", "cache_from", "cache_to", "context", "dockerfile",
			"labels", "network", "no_cache", "platforms", "pull", "secrets", "shm_size",
			"tags", "target");
	return true;
}

/* The service's own `build`, or that of another which makes the image that it names; or NULL. */
static const struct yaml_node *find_build(const struct compose_service *service)
{
	const struct yaml_node *services = yaml_node_get(service->import->project->root,
							 "services");
	const struct yaml_node *image = yaml_node_get(service->node, "image");
	const struct yaml_node *build = yaml_node_get(service->node, "build");

	list_each (entry, &services->members) {
		const struct yaml_node *other = yaml_node_get(services, entry->key);
		const struct yaml_node *made = yaml_node_get(other, "image");

		if (!build && image && made && text_equal(made->text, image->text))
			build = yaml_node_get(other, "build");
	}
	return build;
}

/* A placeholder keeps the service's other keys. Its registry can never exist. */
static void set_placeholder(struct compose_service *service, const char *stack, struct position at)
{
	owned(char) written = text_format("%s-%s", stack, service->name);
	owned(char) name = name_from(written);
	owned(char) image = text_format("registry.invalid/%s", name);

	json_object_set_new(service->json, "image", json_text(image));
	add_note(service, at, "it cannot run until you put an image in place of '%s'", image);
}

void import_image(struct compose_service *service, const char *stack)
{
	const struct yaml_node *build = find_build(service);
	struct position at = yaml_node_key_position(service->node, "image");

	if (build && import_build(service, build))
		return;

	owned(char) image = get_text(service, service->node, "image");

	if (!image || !set_if_valid(service, "image", json_text(image), at))
		set_placeholder(service, stack,
				yaml_node_get(service->node, "image") ? at : service->at);
	else if (strstr(image, "linuxserver/"))
		add_note(service, at,
			 "images of linuxserver.io must be process 1, which no service is; "
			 "set 'entrypoint' to the program itself");
}
