#include "node/systemd/assets.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "worker/programs.h"

enum { FILE_MAX = 256 << 20 };

/* Adds the files in `directory`/`below`, and in the drop-in directories there. */
static int load_directory(const char *directory, const char *below, struct assets *assets,
			  struct error *err)
{
	owned(char) listed = text_format("%s/%s", directory, below);
	scoped(strings) names = { 0 };

	if (directory_list(listed, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = text_format("%s%s", listed, *name);
		owned(char) deeper = text_format("%s%s/", below, *name);

		if (text_ends_with(*name, ".d")) {
			if (load_directory(directory, deeper, assets, err) < 0)
				return -1;
		} else if (!text_equal(*name, "units") && !programs_include(*name)) {
			struct asset *file = list_add(assets);

			file->name = text_format("%s%s", below, *name);
			if (file_read(path, FILE_MAX, &file->contents, err) < 0)
				return -1;
		}
	}
	return 0;
}

int assets_load(const char *part, struct assets *assets, struct error *err)
{
	owned(char) place = programs_directory(err);

	if (!place)
		return -1;

	owned(char) directory = text_format("%s/%s", place, part);

	return load_directory(directory, "", assets, err);
}

static bool is_installed(const struct buffer *contents, const char *path)
{
	scoped(buffer) found = { 0 };
	scoped(error) ignored = { 0 };

	return file_read(path, contents->size, &found, &ignored) == 0 &&
	       found.size == contents->size &&
	       memcmp(buffer_text(&found), buffer_text(contents), found.size) == 0;
}

int assets_install(const struct assets *assets, const char *directory, mode_t mode,
		   struct error *err)
{
	int replaced = 0;

	list_each (file, assets) {
		owned(char) path = text_format("%s/%s", directory, file->name);
		owned(char) parent = path_parent(path);

		if (is_installed(&file->contents, path))
			continue;
		if (directory_make(parent, 0755, err) < 0 ||
		    file_replace(path, buffer_text(&file->contents), file->contents.size,
				 (struct file_options){ .mode = mode }, err) < 0)
			return -1;
		replaced++;
	}
	return replaced;
}

void assets_release(struct assets *assets)
{
	list_each (file, assets) {
		free(file->name);
		buffer_release(&file->contents);
	}
	free(assets->items);
	*assets = (struct assets){ 0 };
}
