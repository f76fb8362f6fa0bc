#include "git/module.h"

#include "base/text.h"
#include "git/exclusion.h"
#include "git/gitmodules.h"

enum { GITMODULES_MAX = 256 << 10 };

void module_release(struct module *module)
{
	free(module->name);
	free(module->commit);
	free(module->path);
	git_tree_free(module->top);
	pairs_release(&module->urls);
	*module = (struct module){ 0 };
}

/* The part of the path below a directory: "." for the directory itself, and NULL outside it. */
static const char *path_within(const char *path, const char *directory)
{
	if (text_equal(path, directory))
		return ".";
	return text_equal(directory, ".") ? path : exclusion_below(path, directory);
}

/* A .gitmodules that cannot be used lists nothing, so it harms only a source with a submodule. */
static int read_urls(struct module *module, struct error *err)
{
	const git_tree_entry *entry = git_tree_entry_byname(module->top, ".gitmodules");
	owned(git_blob) blob = NULL;
	size_t size = 0;

	if (!entry || git_tree_entry_type(entry) != GIT_OBJECT_BLOB)
		return 0;
	if (object_size(module->repo, git_tree_entry_id(entry), &size, err) < 0)
		return -1;
	if (size > GITMODULES_MAX)
		return 0;
	if (git_blob_lookup(&blob, module->repo->git, git_tree_entry_id(entry)) < 0)
		return error_git(err, "cannot read .gitmodules");

	owned(char) text = text_slice(git_blob_rawcontent(blob), git_blob_rawsize(blob));

	gitmodules_parse(text, &module->urls);
	return 0;
}

static int load(struct module *module, struct error *err)
{
	if (tree_load_at(module->repo, module->commit, ".", &module->top, err) < 0)
		return -1;
	return read_urls(module, err);
}

int module_enter(const struct repo_source *source, const struct module *outer, const char *path,
		 const git_oid *commit, struct module *inner, struct error *err)
{
	const struct submodule_finder *finder = &source->submodules;

	*inner = (struct module){ .commit = id_format(commit),
				  .path = text_copy(path),
				  .level = outer->level + 1 };

	const struct submodule submodule = {
		path, pairs_get(&outer->urls, path_within(path, outer->path)), inner->commit,
		outer->name
	};

	if (!submodule.url) {
		error_set(err, FAULT_INPUT, "'%s' is a submodule that has no URL in .gitmodules",
			  path);
		return error_hint(err, "add it with 'git submodule add', or commit its files");
	}
	if (inner->level > SUBMODULE_LEVELS_MAX)
		return error_set(err, FAULT_INPUT, "'%s' is more than %d submodules deep", path,
				 SUBMODULE_LEVELS_MAX);
	if (finder->find &&
	    finder->find(finder->context, &submodule, &inner->repo, &inner->name, err) < 0)
		return error_wrap(err, "submodule '%s'", path);
	return inner->repo ? load(inner, err) : 0;
}

int module_count(unsigned *count, struct error *err)
{
	if (++*count <= SUBMODULES_MAX)
		return 0;
	return error_set(err, FAULT_INPUT, "it has more than %d submodules", SUBMODULES_MAX);
}

/* Moves the root down to an entry of its tree. */
static int descend(const struct repo_source *source, struct source_root *root,
		   const git_tree_entry *entry, const char *path, struct error *err)
{
	scoped(module) inner = { 0 };

	if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
		return tree_load(root->module.repo, git_tree_entry_id(entry), &root->tree, err);
	if (git_tree_entry_type(entry) != GIT_OBJECT_COMMIT)
		return error_set(err, FAULT_INPUT, "'%s' is a %s, not a directory", path,
				 git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK ?
					 "symbolic link" :
					 "file");
	if (module_enter(source, &root->module, path, git_tree_entry_id(entry), &inner, err) < 0)
		return -1;
	module_release(&root->module);
	root->module = inner;
	inner = (struct module){ 0 };
	root->left_out = NULL;
	if (root->module.top)
		git_tree_dup(&root->tree, root->module.top);
	return 0;
}

int source_root_open(struct repo *repo, const struct repo_source *source, struct source_root *root,
		     struct error *err)
{
	scoped(strings) names = { 0 };
	owned(char) path = text_copy(".");

	root->module = (struct module){ repo, text_copy(source->repo), text_copy(source->commit),
					text_copy(".") };
	root->left_out = text_equal(source->directory, ".") ?
				 source->left_out :
				 exclusion_below(source->left_out, source->directory);
	if (load(&root->module, err) < 0)
		return -1;
	git_tree_dup(&root->tree, root->module.top);
	strings_split(&names, source->directory, "/");
	strings_remove(&names, ".");
	for (size_t i = 0; i < names.count && root->tree; i++) {
		owned(git_tree) parent = take(root->tree);
		const git_tree_entry *entry = git_tree_entry_byname(parent, names.items[i]);

		text_move(&path, tree_path(path, names.items[i]));
		if (!entry)
			return error_set(err, FAULT_MISSING, "commit %.7s has no directory '%s'",
					 root->module.commit, source_root_directory(root, source));
		if (descend(source, root, entry, path, err) < 0)
			return -1;
	}
	return 0;
}

void source_root_release(struct source_root *root)
{
	git_tree_free(root->tree);
	module_release(&root->module);
}

const char *source_root_directory(const struct source_root *root, const struct repo_source *source)
{
	return path_within(source->directory, root->module.path);
}

/* Leaves `commit` zero unless the module has a submodule at that path within it. */
static int find_gitlink(const struct module *module, const char *path, git_oid *commit,
			struct error *err)
{
	scoped(strings) names = { 0 };
	owned(git_tree) tree = NULL;

	git_tree_dup(&tree, module->top);
	strings_split(&names, path, "/");
	for (size_t i = 0; i < names.count && tree; i++) {
		owned(git_tree) parent = take(tree);
		const git_tree_entry *entry = git_tree_entry_byname(parent, names.items[i]);
		git_object_t type = entry ? git_tree_entry_type(entry) : GIT_OBJECT_INVALID;

		if (type == GIT_OBJECT_COMMIT && i + 1 == names.count)
			*commit = *git_tree_entry_id(entry);
		if (type == GIT_OBJECT_TREE &&
		    tree_load(module->repo, git_tree_entry_id(entry), &tree, err) < 0)
			return -1;
	}
	return 0;
}

static int find_submodules(const struct repo_source *source, const struct module *module,
			   const char *left_out, unsigned *count, struct error *err)
{
	list_each (listed, &module->urls) {
		owned(char) path = tree_path(module->path, listed->key);
		const char *within = path_within(path, source->directory);
		scoped(module) inner = { 0 };
		git_oid commit = { 0 };

		if (!within || (left_out && exclusion_below(within, left_out)) ||
		    text_equal(within, left_out))
			continue;
		if (find_gitlink(module, listed->key, &commit, err) < 0)
			return -1;
		if (!git_oid_is_zero(&commit) &&
		    (module_count(count, err) < 0 ||
		     module_enter(source, module, path, &commit, &inner, err) < 0 ||
		     find_submodules(source, &inner, NULL, count, err) < 0))
			return -1;
	}
	return 0;
}

int source_root_find_submodules(const struct source_root *root, const struct repo_source *source,
				struct error *err)
{
	unsigned count = 0;

	return find_submodules(source, &root->module, root->left_out, &count, err);
}
