#include "source/checkout.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "git/work_tree.h"
#include "source/dockerfile_check.h"
#include "source/extends.h"
#include "source/locate.h"
#include "source/resolve.h"
#include "source/size_limits.h"
#include "source/warnings.h"
#include "spec/host/config.h"
#include "spec/yaml/limits.h"

static char *path_join(const char *directory, const char *name)
{
	return text_format("%s/%s", text_equal(directory, "/") ? "" : directory, name);
}

/* The path from a directory that holds it, or NULL if that does not. */
static const char *path_below(const char *path, const char *directory)
{
	owned(char) prefix = path_join(directory, "");

	return text_after(path, prefix);
}

static bool holds(const char *directory, const char *name)
{
	owned(char) path = path_join(directory, name);

	return file_exists(path);
}

/* The nearest directory, from this one up, that holds one of two names; or NULL. */
static char *find_upwards(const char *directory, const char *name, const char *other_name)
{
	owned(char) at = text_copy(directory);

	while (!holds(at, name) && !(other_name && holds(at, other_name))) {
		owned(char) parent = path_parent(at);

		if (text_equal(parent, at))
			return NULL;
		text_move(&at, take(parent));
	}
	return take(at);
}

char *checkout_find_top(const char *directory)
{
	owned(char) start = path_absolute(directory);
	char *top = find_upwards(start, CONFIG_DEFAULT_SPECS, ".git");

	return top ? top : take(start);
}

/* The top for specs that are in this directory. */
static char *top_of_specs(const char *directory)
{
	char *top = find_upwards(directory, ".git", NULL);

	if (!top)
		top = find_upwards(directory, CONFIG_DEFAULT_SPECS, NULL);
	if (top)
		return top;

	owned(char) here = path_absolute(".");

	return path_below(directory, here) ? take(here) : text_copy(directory);
}

static struct checkout *checkout_for(struct checkouts *checkouts, const char *top)
{
	list_each (checkout, checkouts)
		if (text_equal(checkout->top, top))
			return checkout;

	struct checkout *checkout = list_add(checkouts);

	checkout->top = text_copy(top);
	return checkout;
}

/* Finds what a commit of this directory would offer: no hidden names, and no link followed. */
static int find_specs(const char *directory, struct strings *files, struct error *err)
{
	scoped(strings) names = { 0 };

	if (directory_list(directory, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = path_join(directory, *name);
		struct stat status;

		if (**name == '.')
			continue;
		if (lstat(path, &status) < 0)
			return error_errno(err, "cannot read '%s'", path);
		if (S_ISDIR(status.st_mode) ? holds(path, ".git") : spec_path_is_yaml(path))
			strings_add(files, path);
		else if (S_ISDIR(status.st_mode) && find_specs(path, files, err) < 0)
			return -1;
	}
	return 0;
}

static int add_directory(struct checkouts *checkouts, const char *path, struct error *err)
{
	owned(char) directory = path_absolute(path);
	bool is_top = holds(directory, CONFIG_DEFAULT_SPECS);
	owned(char) top = is_top ? text_copy(directory) : top_of_specs(directory);

	if (is_top) {
		struct stat status;

		text_move(&directory, path_join(top, CONFIG_DEFAULT_SPECS));
		if (lstat(directory, &status) == 0 && S_ISLNK(status.st_mode))
			return error_set(err, FAULT_INPUT,
					 "'%s' is a symbolic link, not a directory", directory);
	} else if (holds(directory, ".git")) {
		error_set(err, FAULT_MISSING, "'%s' has no " CONFIG_DEFAULT_SPECS "/", top);
		return error_hint(err, "'paddock init' writes a first stack");
	}
	return find_specs(directory, &checkout_for(checkouts, top)->files, err);
}

int checkouts_add(struct checkouts *checkouts, const char *path, struct error *err)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return add_directory(checkouts, path, err);
	if (lstat(path, &status) < 0)
		return error_errno(err, "cannot read '%s'", path);

	/* The file itself is not resolved: that it is a link is for the reader to report. */
	owned(char) parent = path_parent(path);
	owned(char) directory = path_absolute(parent);
	owned(char) top = top_of_specs(directory);
	owned(char) file = path_join(directory, path_name(path));

	strings_add(&checkout_for(checkouts, top)->files, file);
	return 0;
}

void checkouts_release(struct checkouts *checkouts)
{
	list_each (checkout, checkouts) {
		free(checkout->top);
		strings_release(&checkout->files);
	}
	free(checkouts->items);
	*checkouts = (struct checkouts){ 0 };
}

static int read_file(const char *path, const char *label, struct spec_file **out, struct error *err)
{
	scoped(buffer) contents = { 0 };
	struct stat status;

	if (lstat(path, &status) < 0)
		return error_errno(err, "cannot read '%s'", path);
	if (S_ISLNK(status.st_mode))
		*out = spec_file_refused(label, SPEC_IS_LINK);
	else if (S_ISDIR(status.st_mode))
		*out = spec_file_refused(label, SPEC_IS_SUBMODULE);
	else if (!S_ISREG(status.st_mode))
		*out = spec_file_refused(label, SPEC_IS_SPECIAL);
	else if (status.st_size > LIMIT_FILE_BYTES)
		*out = spec_file_refused(label, SPEC_IS_TOO_LARGE);
	else if (file_read(path, LIMIT_FILE_BYTES, &contents, err) == 0)
		*out = spec_file_parse(label, &contents);
	else
		return -1;
	return 0;
}

static bool is_empty(const char *directory)
{
	scoped(strings) names = { 0 };
	scoped(error) ignored = { 0 };

	return directory_list(directory, &names, &ignored) == 0 && names.count == 0;
}

/* Takes what repo_source_id() would take of the same files in a commit. */
static int check_directory(const struct checkout *checkout, const char *source, struct error *err)
{
	owned(char) path = text_copy(checkout->top);
	scoped(strings) parts = { 0 };
	struct stat status;

	strings_split(&parts, text_equal(source, ".") ? "" : source, "/");
	list_each (part, &parts) {
		text_move(&path, path_join(path, *part));
		if (lstat(path, &status) < 0 || text_equal(*part, ".git")) {
			if (work_tree_left_out(checkout->top, source) == LEFT_OUT_DIRECTORY)
				break;
			error_set(err, FAULT_MISSING, "no source '%s'", source);
			return error_hint(err, "the path is from the top, '%s'", checkout->top);
		}
		if (!S_ISDIR(status.st_mode))
			return error_set(err, FAULT_INPUT, "'%s' is a %s, not a directory",
					 path_below(path, checkout->top),
					 S_ISLNK(status.st_mode) ? "symbolic link" : "file");
		/* A submodule that has not been checked out is an empty directory. */
		if (holds(checkout->top, ".gitmodules") && is_empty(path))
			break;
	}
	return 0;
}

static int locate(const void *context, const struct source *source, struct release_sources *found,
		  struct error *err)
{
	if (!source->repo && check_directory(context, source->path, err) < 0)
		return -1;
	source_locate_by_name(source, found);
	return 0;
}

/* Leaves alone what has been read already. */
static int read_files(const struct checkout *checkout, const struct strings *paths, bool absolute,
		      struct spec_files *files, struct spec_size *total, struct error *err)
{
	list_each (path, paths) {
		const char *label = absolute ? *path : path_below(*path, checkout->top);
		struct spec_file *file = NULL;

		if (map_get(&files->by_path, label))
			continue;
		if (read_file(*path, label, &file, err) < 0)
			return -1;
		map_put(&files->by_path, label, file);
		if (size_limits_count_file(total, file, err) < 0)
			return -1;
	}
	return 0;
}

/* Whether a `parent` or an `extends` names something that none of the files declares. */
static bool lacks_a_document(const struct spec_files *files)
{
	scoped(pairs) wanted = { 0 };
	scoped(strings) names = { 0 };

	list_each (entry, &files->by_path) {
		const struct spec_file *file = entry->value;

		list_each (document, &file->documents) {
			/* A link's target is in another file, as a parent may be. */
			if (document->stack->links.count > 0 ||
			    document->stack->children.links.count > 0)
				return true;
			if (document->stack->parent)
				pairs_set(&wanted, document->stack->parent, "");
			if (document->stack->name)
				strings_add(&names, document->stack->name);
		}
		list_each (layer, &file->layers) {
			if (layer->extends)
				pairs_set(&wanted, layer->extends, "");
			if (layer->name)
				strings_add(&names, layer->name);
		}
	}
	list_each (name, &names)
		pairs_remove(&wanted, *name);
	return wanted.count > 0;
}

/* Adds the files in which a problem of this one can lie: itself, and those that it extends. */
static void list_involved(const struct spec_file *file, struct pairs *paths)
{
	pairs_set(paths, file->path, "");
	list_each (problem, &file->problems)
		pairs_set(paths, problem->file, "");
	list_each (document, &file->documents)
		list_each (base, &document->lineage)
			pairs_set(paths, base->file, "");
}

/* What `all` says about the files that are keys of `named`. */
static struct desired *part_about(const struct desired *all, const struct spec_files *files,
				  const struct pairs *named)
{
	struct desired *part = desired_new(NULL, NULL);
	scoped(pairs) involved = { 0 };

	list_each (path, named)
		list_involved(map_get(&files->by_path, path->key), &involved);
	list_each (entry, &all->releases) {
		struct release *release = entry->value;

		if (pairs_get(named, release->file))
			map_put(&part->releases, entry->key, release_ref(release));
	}
	list_each (problem, &all->problems)
		if (pairs_get(&involved, problem->file))
			problems_extend(&part->problems, &(struct problems){ problem, 1 });
	return part;
}

int checkout_read(const struct checkout *checkout, bool absolute, struct desired **out,
		  struct problems *warnings, struct error *err)
{
	owned(char) specs = path_join(checkout->top, CONFIG_DEFAULT_SPECS);
	scoped(spec_files) files = { 0 };
	scoped(strings) others = { 0 };
	scoped(pairs) named = { 0 };
	struct spec_size total = { 0 };

	if (read_files(checkout, &checkout->files, absolute, &files, &total, err) < 0)
		return -1;
	list_each (entry, &files.by_path)
		pairs_set(&named, entry->key, "");
	if (lacks_a_document(&files) &&
	    (find_specs(specs, &others, err) < 0 ||
	     read_files(checkout, &others, absolute, &files, &total, err) < 0))
		return -1;
	extends_apply(&files);
	size_limits_apply(&files);

	owned(desired) all = desired_new(NULL, NULL);
	struct resolve_query query = { .files = &files.by_path,
				       .directory = CONFIG_DEFAULT_SPECS,
				       .locate = locate,
				       .context = checkout };

	if (resolve_files(&query, all, err) < 0)
		return -1;
	list_each (file, &named) {
		const struct spec_file *read = map_get(&files.by_path, file->key);

		warnings_find(read, all, warnings);
		dockerfile_check(read, &(struct source_place){ .top = checkout->top }, all);
	}
	*out = part_about(all, &files, &named);
	return 0;
}
