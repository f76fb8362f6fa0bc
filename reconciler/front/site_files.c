#include "front/site_files.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/site_file.h"

static char *file_name_of(const struct site *site)
{
	const char *gate = site->is_private   ? SITE_GATE_PRIVATE :
			   site->is_temporary ? SITE_GATE_CHECKED :
						SITE_GATE_OPEN;

	return text_format("%s.%s--%s%s", gate, site->port, site->stack,
			   site->is_domain ? SITE_DOMAIN_SUFFIX : "");
}

/* NULL if the file's name is none that file_name_of() makes. */
static struct site *site_of_file(const struct config *config, const char *name, const char *file)
{
	const char *dot = strchr(file, '.');
	const char *dashes = dot ? strstr(dot, "--") : NULL;

	if (!dashes)
		return NULL;

	/* A port's name may end in a dash, but a stack's cannot start with one. */
	const char *rest = dashes + strspn(dashes, "-");
	owned(char) port = text_slice(dot + 1, (size_t)(rest - strlen("--") - (dot + 1)));
	owned(char) stack = text_slice(rest, strcspn(rest, "."));
	struct site *site = site_new(config, name, stack, port);

	site->is_domain = text_ends_with(rest, SITE_DOMAIN_SUFFIX);
	site->is_temporary = text_after(file, SITE_GATE_CHECKED ".") != NULL;
	site->is_private = !site->is_temporary && !text_after(file, SITE_GATE_OPEN ".");
	return site;
}

static int load_site(struct site_files *files, const struct config *config, const char *name,
		     struct map *sites, struct error *err)
{
	owned(char) directory = text_format("%s/%s", files->directory, name);
	scoped(strings) found = { 0 };
	scoped(error) unreadable = { 0 };
	struct site *site = NULL;

	if (directory_list(directory, &found, &unreadable) == 0 && found.count == 1)
		site = site_of_file(config, name, found.items[0]);
	if (!site)
		return tree_remove(directory, err);
	pairs_set(&files->files, name, found.items[0]);
	site_free(map_put(sites, name, site));
	return 0;
}

int site_files_load(struct site_files *files, const char *data_dir, const struct config *config,
		    struct map *sites, struct error *err)
{
	scoped(strings) names = { 0 };

	text_move(&files->directory, layout_path(data_dir, SITE_FILES));
	if (directory_list(files->directory, &names, err) < 0)
		return -1;
	list_each (name, &names)
		if (load_site(files, config, *name, sites, err) < 0)
			return -1;
	return 0;
}

void site_files_release(struct site_files *files)
{
	free(files->directory);
	pairs_release(&files->files);
}

static int remove_site(struct site_files *files, const char *name, struct error *err)
{
	owned(char) directory = text_format("%s/%s", files->directory, name);

	if (tree_remove(directory, err) < 0)
		return -1;
	pairs_remove(&files->files, name);
	return 0;
}

/* Nothing is synced: after a power failure, a site that is missing is only written again. */
static int create_site(struct site_files *files, const char *name, const char *file,
		       struct error *err)
{
	owned(char) directory = text_format("%s/%s", files->directory, name);
	owned(char) path = text_format("%s/%s", directory, file);

	/* Other users of the machine may look a name up, as visitors can, but list none. */
	if (directory_make(files->directory, 0711, err) < 0 ||
	    directory_make(directory, 0755, err) < 0)
		return -1;

	owned_fd made = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

	if (made < 0)
		return error_errno(err, "cannot create '%s'", path);
	pairs_set(&files->files, name, file);
	return 0;
}

/* This is durable, so that a site which was made private still is after a power failure. */
static int rename_site(struct site_files *files, const char *name, const char *file,
		       struct error *err)
{
	owned(char) from = text_format("%s/%s/%s", files->directory, name,
				       pairs_get(&files->files, name));
	owned(char) to = text_format("%s/%s/%s", files->directory, name, file);

	if (file_move(from, to, err) < 0)
		return -1;
	pairs_set(&files->files, name, file);
	return 0;
}

static int write_site(struct site_files *files, const struct site *site, struct error *err)
{
	const char *present = pairs_get(&files->files, site->name);
	owned(char) file = file_name_of(site);
	scoped(error) ignored = { 0 };

	if (text_equal(present, file))
		return 0;
	if (present && rename_site(files, site->name, file, &ignored) == 0)
		return 0;
	if (present && remove_site(files, site->name, err) < 0)
		return -1;
	return create_site(files, site->name, file, err);
}

int site_files_write(struct site_files *files, const struct map *sites, struct error *err)
{
	scoped(strings) gone = { 0 };
	scoped(error) later = { 0 };

	list_each (file, &files->files)
		if (!map_get(sites, file->key))
			strings_add(&gone, file->key);
	list_each (name, &gone)
		remove_site(files, *name, err->text ? &later : err);
	list_each (entry, sites)
		write_site(files, entry->value, err->text ? &later : err);
	return err->text ? -1 : 0;
}

bool site_files_have(const struct site_files *files, const struct site *site)
{
	owned(char) file = file_name_of(site);

	return text_equal(pairs_get(&files->files, site->name), file);
}

bool site_files_are_stale(const struct site_files *files, const struct map *sites)
{
	list_each (file, &files->files) {
		const struct site *site = map_get(sites, file->key);

		if (!site || !site_files_have(files, site))
			return true;
	}
	return false;
}
