#include "compose/project.h"

#include "base/file.h"
#include "base/text.h"
#include "compose/merge.h"

/* These end a file that includes itself, and a service that extends itself. */
enum { FILES_MAX = 500, NESTING_MAX = 10 };

static int read_bounded(const struct project *project, const char *path, struct buffer *contents,
			struct error *err)
{
	if (project->inputs.count == FILES_MAX)
		return error_set(err, FAULT_INPUT, "the project has more than %d files", FILES_MAX);
	return project->query->read_file(path, contents, err);
}

/* With a NULL directory, the file's paths start from its own. */
static int read_yaml(struct project *project, const char *path, const char *directory,
		     struct yaml_node **root, struct error *err)
{
	owned(char) parent = path_parent(path);
	scoped(buffer) contents = { 0 };

	if (read_bounded(project, path, &contents, err) < 0)
		return -1;
	return inputs_add_yaml(&project->inputs, input_name(project->query, path),
			       directory ? directory : parent, &contents, root, err);
}

static int fail_at(const struct project *project, struct position at, const char *message,
		   struct error *err)
{
	const struct input *input = inputs_find(&project->inputs, at.line);
	scoped(problems) problems = { 0 };

	problem_to_error(problems_add(&problems, input->name, at.line - input->lines_before,
				      at.column, "%s", message),
			 err);
	return -1;
}

/* Reads the Compose file that a value names. */
static int read_named(struct project *project, const struct yaml_node *name,
		      struct yaml_node **root, struct error *err)
{
	if (!name->text)
		return fail_at(project, name->at, "the name of a file must be text", err);

	owned(char) path = inputs_resolve(&project->inputs, name->at.line, name->text);

	if (read_yaml(project, path, NULL, root, err) == 0 || err->kind != FAULT_MISSING)
		return *root ? 0 : -1;

	owned(char) message = text_format("there is no file '%.200s'", name->text);

	error_release(err);
	return fail_at(project, name->at, message, err);
}

static void lay_over(struct yaml_node **base, const struct yaml_node *over)
{
	owned(yaml_node) old = *base;

	*base = merge_nodes(old, over);
}

/* Lays the service over `merged`, after the services that it extends. */
static int add_service(struct project *project, const struct yaml_node *root,
		       const struct yaml_node *service, unsigned depth, struct yaml_node **merged,
		       struct error *err)
{
	const struct yaml_node *extends = yaml_node_get(service, "extends");
	const struct yaml_node *file = yaml_node_get(extends, "file");
	const struct yaml_node *name = extends && extends->text ? extends :
								  yaml_node_get(extends, "service");
	owned(yaml_node) other = NULL;

	if (file && read_named(project, file, &other, err) < 0)
		return -1;

	const struct yaml_node *home = other ? other : root;
	const struct yaml_node *base = name && name->text ?
					       yaml_node_get(yaml_node_get(home, "services"),
							     name->text) :
					       NULL;

	if (extends && !base)
		return fail_at(project, extends->at, "'extends' names no service that exists", err);
	if (extends && depth == NESTING_MAX)
		return fail_at(project, extends->at, "'extends' goes round in a cycle", err);
	if (extends && add_service(project, home, base, depth + 1, merged, err) < 0)
		return -1;
	lay_over(merged, service);
	return 0;
}

/* Lays the file over the project, with each `extends` resolved. */
static int add_own_keys(struct project *project, const struct yaml_node *root, struct error *err)
{
	const struct yaml_node *written = yaml_node_get(root, "services");
	owned(yaml_node) resolved = yaml_node_new(YAML_NODE_MAPPING, root->at);

	list_each (entry, &root->members) {
		const struct member *member = entry->value;

		if (member->value != written)
			yaml_node_put(resolved, entry->key, member->at, member->value);
	}
	if (written) {
		owned(yaml_node) services = yaml_node_new(YAML_NODE_MAPPING, written->at);

		list_each (entry, &written->members) {
			const struct member *member = entry->value;
			owned(yaml_node) service = NULL;

			if (add_service(project, root, member->value, 0, &service, err) < 0)
				return -1;
			yaml_node_put(services, entry->key, member->at, service);
		}
		yaml_node_put(resolved, "services", written->at, services);
	}
	lay_over(&project->root, resolved);
	return 0;
}

static int add_file(struct project *project, const struct yaml_node *root, unsigned depth,
		    struct error *err);

/* Compose gives an included project a directory and variables of its own. */
static void note_included_settings(struct project *project, const struct yaml_node *include)
{
	list_each (entry, &include->members) {
		struct position at = yaml_node_key_position(include, entry->key);

		if (!text_equal(entry->key, "path"))
			problems_add(&project->notes, "", at.line, at.column,
				     "'%.60s' of 'include' is left out", entry->key);
	}
}

static void note_included_variables(struct project *project, const struct yaml_node *name,
				    const struct yaml_node *root)
{
	owned(char) path = inputs_resolve(&project->inputs, root->at.line, ".env");
	owned(char) own = inputs_resolve(&project->inputs, 1, ".env");
	scoped(buffer) contents = { 0 };
	scoped(error) absent = { 0 };

	if (!text_equal(path, own) && project->query->read_file(path, &contents, &absent) == 0)
		problems_add(&project->notes, "", name->at.line, name->at.column,
			     "'%.200s' is left out: move its variables to the project's own '.env'",
			     input_name(project->query, path));
}

/* Takes `include`, or any part of it: a path, a list, or a mapping with `path`. */
static int add_included(struct project *project, const struct yaml_node *node, unsigned depth,
			struct error *err)
{
	owned(yaml_node) root = NULL;

	note_included_settings(project, node);
	if (yaml_node_get(node, "path"))
		return add_included(project, yaml_node_get(node, "path"), depth, err);
	list_each (item, &node->list)
		if (add_included(project, *item, depth, err) < 0)
			return -1;
	if (node->kind == YAML_NODE_LIST)
		return 0;
	if (depth == NESTING_MAX)
		return fail_at(project, node->at, "'include' goes round in a cycle", err);
	if (read_named(project, node, &root, err) < 0)
		return -1;
	note_included_variables(project, node, root);
	return add_file(project, root, depth + 1, err);
}

static int add_file(struct project *project, const struct yaml_node *root, unsigned depth,
		    struct error *err)
{
	const struct yaml_node *include = yaml_node_get(root, "include");

	if (include && add_included(project, include, depth, err) < 0)
		return -1;
	return add_own_keys(project, root, err);
}

int project_env_file(struct project *project, const char *path, const struct dotenv **out,
		     struct error *err)
{
	scoped(buffer) contents = { 0 };

	*out = map_get(&project->env_files, path);
	if (*out)
		return 0;
	if (read_bounded(project, path, &contents, err) < 0)
		return -1;

	struct dotenv *file = xalloc(sizeof(*file));
	unsigned before = inputs_add(&project->inputs, input_name(project->query, path),
				     project->query->directory, &contents);

	dotenv_parse(&contents, before, &project->variables, file, &project->notes);
	map_put(&project->env_files, path, file);
	*out = file;
	return 0;
}

static int load_variables(struct project *project, struct error *err)
{
	owned(char) path = inputs_resolve(&project->inputs, 1, ".env");
	const struct dotenv *file = NULL;

	if (project_env_file(project, path, &file, err) == 0)
		dotenv_extend(&project->variables, file);
	else if (err->kind == FAULT_MISSING)
		error_release(err);
	else
		return -1;
	return 0;
}

int project_load(struct project *project, const struct buffer *contents, struct error *err)
{
	const struct compose_query *query = project->query;
	owned(yaml_node) first = NULL;

	if (inputs_add_yaml(&project->inputs, query->file, query->directory, contents, &first,
			    err) < 0 ||
	    add_file(project, first, 0, err) < 0)
		return -1;
	list_each (path, &query->overrides) {
		owned(yaml_node) root = NULL;

		if (read_yaml(project, *path, query->directory, &root, err) < 0 ||
		    add_file(project, root, 0, err) < 0)
			return -1;
	}

	owned(yaml_node) merged = project->root;

	project->root = without_resets(merged);
	if (!yaml_node_get(project->root, "services"))
		return error_set(err, FAULT_INPUT,
				 "'%s' is not a Compose file: it has no 'services'", query->file);
	return load_variables(project, err);
}

static void env_file_free(struct dotenv *file)
{
	dotenv_release(file);
	free(file);
}

void project_release(struct project *project)
{
	inputs_release(&project->inputs);
	yaml_node_free(project->root);
	dotenv_release(&project->variables);
	map_release_with(&project->env_files, env_file_free);
	problems_release(&project->notes);
}
