#include "source/change.h"

#include "base/text.h"
#include "git/source_tree.h"
#include "spec/stack/sources.h"
#include "spec/yaml/limits.h"

struct comparison {
	struct repo *repo;
	const struct source_query *query;
	const char *base;
	struct pairs compared; /* source -> "changed" or "same", as stacks often share one */
};

static void comparison_release(struct comparison *comparison)
{
	pairs_release(&comparison->compared);
}

/* Leaves NULL for a source that cannot be used, which is a problem of the spec. */
static int find_source(const struct comparison *comparison, const char *commit,
		       const char *directory, char **id, struct error *err)
{
	const struct repo_source source = { commit, directory, comparison->query->directory };

	if (repo_source_id(comparison->repo, &source, id, err) == 0)
		return 0;
	if (err->kind != FAULT_MISSING && err->kind != FAULT_INPUT)
		return error_wrap(err, "cannot read source '%s'", directory);
	error_release(err);
	return 0;
}

/* The directory of the main repository that a `source` names, for the caller to free; or NULL. */
static char *own_directory(const struct yaml_node *written)
{
	scoped(problems) reported_elsewhere = { 0 };
	struct report report = { .file = "", .problems = &reported_elsewhere };
	struct source source = { 0 };

	type_read(&type_source, &(struct field_context){ &report, "" }, written, &source);

	char *directory = source.repo ? NULL : text_copy(source.path);

	type_release(&type_source, &source);
	return directory;
}

/* Sets `changed` if the mapping has a `source` that has. */
static int compare_source(struct comparison *comparison, const struct yaml_node *owner,
			  bool *changed, struct error *err)
{
	const struct yaml_node *written = yaml_node_get(owner, "source");
	owned(char) directory = written ? own_directory(written) : NULL;
	owned(char) before = NULL;
	owned(char) after = NULL;

	if (!directory)
		return 0;
	if (!pairs_get(&comparison->compared, directory)) {
		if (find_source(comparison, comparison->base, directory, &before, err) < 0 ||
		    find_source(comparison, comparison->query->commit, directory, &after, err) < 0)
			return -1;
		pairs_set(&comparison->compared, directory,
			  text_equal(before, after) ? "same" : "changed");
	}
	if (text_equal(pairs_get(&comparison->compared, directory), "changed"))
		*changed = true;
	return 0;
}

/* This goes by the document, not the stack, to leave out what a child inherits. */
static int compare_sources(struct comparison *comparison, const struct yaml_node *root,
			   bool *changed, struct error *err)
{
	const struct yaml_node *services = yaml_node_get(root, "services");

	if (compare_source(comparison, root, changed, err) < 0)
		return -1;
	if (services)
		list_each (entry, &services->members)
			if (compare_source(comparison, yaml_node_get(services, entry->key), changed,
					   err) < 0)
				return -1;
	return 0;
}

static bool is_same_document(const struct spec_document *before, const struct spec_document *after)
{
	if (before == after)
		return true;
	if (!after->stack->parent)
		return text_equal(before->stack->digest, after->stack->digest);

	owned(json) older = yaml_node_to_json(before->root);
	owned(json) newer = yaml_node_to_json(after->root);

	return json_equal(older, newer);
}

/* Fills name -> struct spec_document. Of several with one name, the last stays. */
static void index_documents(const struct spec_files *files, struct map *by_name)
{
	list_each (entry, &files->by_path) {
		const struct spec_file *file = entry->value;

		list_each (document, &file->documents)
			if (document->stack->name)
				map_put(by_name, document->stack->name, document);
	}
}

/* Adds the problems that can be found without resolving anything. */
static void check_file(const struct spec_file *file, const struct spec_files *head,
		       struct problems *problems)
{
	problems_extend(problems, &file->problems);
	list_each (document, &file->documents) {
		const char *name = document->stack->name;
		struct position at = yaml_node_key_position(document->root, "name");
		size_t count = 0;

		if (document->valid && spec_files_find(head, name, &count) && count > 1)
			problems_add(problems, file->path, at.line, at.column,
				     "stack name '%s' is declared %zu times", name, count);
	}
}

static int add_changes(struct comparison *comparison, const struct spec_file *file,
		       const struct map *before, struct changes *changes, struct error *err)
{
	list_each (document, &file->documents) {
		if (!document->valid)
			continue;

		const struct spec_document *older = map_get(before, document->stack->name);
		bool changed = !older || !is_same_document(older, document);

		if (!changed && compare_sources(comparison, document->root, &changed, err) < 0)
			return -1;
		if (changed)
			*list_add(changes) = (struct change){ file, document, older };
	}
	return 0;
}

/*
 * The cache returns the same object for a file that has not changed. An oversized file is made anew
 * at each read, and one that was oversized at the base too is not the branch's fault.
 */
static bool is_changed(const struct spec_file *file, const struct spec_file *at_base)
{
	return file != at_base && !(at_base && at_base->oversized && file->oversized);
}

int changes_read(struct repo *repo, const struct source_query *query, const char *base,
		 struct changes *changes, struct error *err)
{
	scoped(comparison) comparison = { repo, query, base };
	struct source_query at_base = *query;
	scoped(map) before = { 0 };

	at_base.commit = base;
	if (source_read_files(repo, &at_base, &changes->base, err) < 0 ||
	    source_read_files(repo, query, &changes->head, err) < 0)
		return -1;
	list_each (entry, &changes->head.by_path)
		if (is_changed(entry->value, map_get(&changes->base.by_path, entry->key)))
			check_file(entry->value, &changes->head, &changes->problems);
	problems_sort_unique(&changes->problems);
	problems_truncate(&changes->problems, LIMIT_TOTAL_PROBLEMS);
	if (changes->problems.count > 0)
		return 0;
	index_documents(&changes->base, &before);
	list_each (entry, &changes->head.by_path)
		if (add_changes(&comparison, entry->value, &before, changes, err) < 0)
			return -1;
	return 0;
}

void changes_release(struct changes *changes)
{
	spec_files_release(&changes->base);
	spec_files_release(&changes->head);
	problems_release(&changes->problems);
	free(changes->items);
	*changes = (struct changes){ 0 };
}
