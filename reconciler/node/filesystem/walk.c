#include "node/filesystem/walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"

/* The directories from the top to the present one, which alone is open. */
struct descent {
	struct level {
		struct strings names;
		size_t next;
		dev_t device;
		ino_t inode;
		char *prefix; /* its path and a slash, if only part of it is wanted */
	} * items;
	size_t count;
	int directory;
	size_t names_seen;
};

static void drop_level(struct descent *descent)
{
	struct level *level = &descent->items[--descent->count];

	strings_release(&level->names);
	free(level->prefix);
}

static void descent_release(struct descent *descent)
{
	while (descent->count > 0)
		drop_level(descent);
	free(descent->items);
	fd_close(&descent->directory);
}

static int move_to(int *directory, int next)
{
	if (next < 0)
		return -1;
	fd_close(directory);
	*directory = next;
	return 0;
}

int walk_up(int *directory)
{
	return move_to(directory, openat(*directory, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

int walk_down(int *directory, const char *name)
{
	return move_to(directory, tree_open(*directory, name, O_RDONLY | O_DIRECTORY));
}

DEFINE_OWNED_AS(listing, DIR, closedir)

static int read_names(struct descent *descent, struct strings *names)
{
	owned_fd fd = tree_open(descent->directory, ".", O_RDONLY | O_DIRECTORY);
	owned(listing) listing = fd < 0 ? NULL : fdopendir(fd);

	if (!listing)
		return -1;
	fd_take(&fd);
	while (descent->names_seen <= WALK_ENTRIES_MAX) {
		errno = 0;

		const struct dirent *entry = readdir(listing);

		if (!entry)
			return errno ? -1 : 0;
		if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
			continue;
		strings_add(names, entry->d_name);
		descent->names_seen++;
	}
	errno = E2BIG;
	return -1;
}

static int enter(struct descent *descent, int handle, const char *prefix)
{
	struct stat status;

	if (fstat(handle, &status) < 0 ||
	    move_to(&descent->directory, fcntl(handle, F_DUPFD_CLOEXEC, 0)) < 0)
		return -1;

	struct level *level = list_add(descent);

	*level = (struct level){ .device = status.st_dev,
				 .inode = status.st_ino,
				 .prefix = text_copy(prefix) };
	return read_names(descent, &level->names);
}

/*
 * Goes up one level. If the directory has been moved, ".." is not where the walk came from, and the
 * walk ends.
 */
static void leave(struct walk *walk, struct descent *descent)
{
	struct stat status;

	drop_level(descent);
	if (descent->count == 0)
		return;

	const struct level *above = &descent->items[descent->count - 1];

	if (walk_up(&descent->directory) == 0 && fstat(descent->directory, &status) == 0 &&
	    status.st_dev == above->device && status.st_ino == above->inode)
		return;
	walk->disturbed = true;
	while (descent->count > 0)
		drop_level(descent);
}

static bool leads_to_any(const char *prefix, const struct strings *paths)
{
	list_each (path, paths)
		if (text_after(*path, prefix))
			return true;
	return false;
}

static int step(struct walk *walk, struct descent *descent)
{
	struct level *level = &descent->items[descent->count - 1];

	if (level->next == level->names.count) {
		leave(walk, descent);
		return 0;
	}

	const char *name = level->names.items[level->next++];
	owned(char) path = level->prefix ? text_format("%s%s", level->prefix, name) : NULL;
	bool whole = !path || !walk->only || strings_contain(walk->only, path);
	owned(char) prefix = whole ? NULL : text_format("%s/", path);
	owned_fd handle = tree_open(descent->directory, name, O_PATH);
	struct walk_entry entry = { .name = name, .depth = descent->count, .handle = handle };

	if (handle < 0 || fstat(handle, &entry.status) < 0)
		return errno == EXDEV ? 0 : -1;

	bool is_directory = S_ISDIR(entry.status.st_mode);

	if (!whole && !(is_directory && leads_to_any(prefix, walk->only))) {
		walk->left_out = true;
		return 0;
	}
	if (walk->visit(walk->context, &entry) < 0)
		return -1;
	return is_directory ? enter(descent, handle, prefix) : 0;
}

int walk_tree(struct walk *walk, int top, struct error *err)
{
	scoped(descent) descent = { .directory = -1 };

	if (enter(&descent, top, walk->only ? "" : NULL) < 0)
		return error_errno(err, "cannot list the files");
	while (descent.count > 0) {
		if (step(walk, &descent) == 0)
			continue;
		if (errno == E2BIG)
			return error_set(err, FAULT_INPUT, "there are more than %d files",
					 WALK_ENTRIES_MAX);
		/*
		 * The error names no file, since a stack chooses those names and errors go into the
		 * audit trail.
		 */
		if (errno != ENOENT)
			return error_errno(err, "cannot copy a file");
		walk->disturbed = true;
	}
	return 0;
}
