#include "node/storage/saved.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/filesystem/subvolume.h"
#include "node/storage/companions.h"

#define VERSION "1"

static const struct file_options private_and_durable = { .mode = 0600, .durable = true };

void saved_list_lasting_parts(struct strings *parts)
{
	strings_add_many(parts, path_name(STACK_STATE), path_name(STACK_HOME));
}

void saved_list_parts(struct strings *parts)
{
	saved_list_lasting_parts(parts);
	strings_add_many(parts, path_name(STACK_UPPER), path_name(STACK_SOURCES),
			 path_name(STACK_ROOTS));
}

int saved_copy_clone_method(const char *from, const char *to, struct error *err)
{
	owned(char) original = text_format("%s/" STACK_CLONE_METHOD, from);
	owned(char) copy = text_format("%s/" STACK_CLONE_METHOD, to);
	scoped(buffer) method = { 0 };

	if (!file_exists(original))
		return file_remove(copy, err);
	if (file_read(original, BUFSIZ, &method, err) < 0)
		return -1;
	return file_replace_text(copy, buffer_text(&method), private_and_durable, err);
}

int saved_mark_complete(const char *saved, struct error *err)
{
	owned(char) version = text_format("%s/" SAVED_VERSION_FILE, saved);

	return file_replace_text(version, VERSION, private_and_durable, err);
}

int saved_complete(const char *from, const char *saved, struct error *err)
{
	if (companions_copy(from, saved, NULL, err) < 0 ||
	    saved_copy_clone_method(from, saved, err) < 0)
		return -1;
	return saved_mark_complete(saved, err);
}

int saved_make(const struct disk *disk, const struct disk_copy *copy, struct error *err)
{
	scoped(error) ignored = { 0 };

	if (saved_remove(copy->directory, err) == 0 &&
	    directory_make(copy->directory, 0700, err) == 0 &&
	    disk->storage->save(disk, copy, err) == 0 &&
	    saved_complete(disk->home, copy->directory, err) == 0)
		return 0;
	/* The pause may still be on, and freeing room can take a while. */
	if (copy->pause)
		copy->pause->end(copy->pause, &ignored);
	saved_remove(copy->directory, &ignored);
	return -1;
}

static bool has(const char *saved, const char *name)
{
	owned(char) path = text_format("%s/%s", saved, name);

	return file_exists(path);
}

int saved_check(const char *saved, struct error *err)
{
	owned(char) path = text_format("%s/" SAVED_VERSION_FILE, saved);
	owned(char) version = file_read_text(path);

	if (!file_exists(saved))
		return error_set(err, FAULT_MISSING, "'%s' is missing", saved);
	if (!text_equal(version, VERSION))
		return error_set(err, FAULT_INPUT, "'%s' is damaged, or of another version", saved);
	if (!has(saved, STACK_STATE) && !has(saved, STACK_UPPER))
		return error_set(err, FAULT_INPUT, "'%s/" STACK_STATE "' is missing", saved);
	return 0;
}

int saved_remove(const char *saved, struct error *err)
{
	owned(char) disk = text_format("%s/" STACK_DISK, saved);

	return subvolume_delete_and_wait(disk, err) < 0 ? -1 : tree_remove(saved, err);
}

int saved_prune(const char *directory, const struct strings *kept, struct error *err)
{
	scoped(strings) names = { 0 };

	if (directory_list(directory, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", directory, *name);

		if (strings_contain(kept, *name))
			continue;
		if (saved_remove(path, err) < 0)
			return -1;
		failpoint("snapshot.removed");
	}
	return 0;
}
