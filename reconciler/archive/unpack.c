#include "archive/unpack.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_kind.h"
#include "base/staged_file.h"
#include "base/text.h"

/* Each level holds a descriptor. */
enum { DEPTH_MAX = 256 };

/* A directory on the way to the present entry. */
struct level {
	char *path; /* only for messages, and for its last component */
	int fd;
	/* One that the copy made gets these when it is left. Any other keeps what it has. */
	bool is_new;
	mode_t mode;
	struct timespec modified;
};

struct unpacker {
	const struct entry_source *source;
	const struct unpack_options *options;
	struct copy_totals *totals;
	char *top; /* the top entry's name in the first level; NULL if it is that level */
	bool needs_directory; /* as the top entry */
	size_t depth;
	struct level levels[DEPTH_MAX + 1];
};

static const struct timespec UNCHANGED = { .tv_nsec = UTIME_OMIT };

static struct level *present(struct unpacker *unpacker)
{
	return &unpacker->levels[unpacker->depth - 1];
}

static char *path_of(struct unpacker *unpacker, const char *name)
{
	const char *above = present(unpacker)->path;

	return text_format(text_ends_with(above, "/") ? "%s%s" : "%s/%s", above, name);
}

/* A file system such as FAT has no modes, and the contents matter more than those. */
static void set_attributes(int fd, mode_t mode, struct timespec modified)
{
	fchmod(fd, mode);
	futimens(fd, (const struct timespec[]){ UNCHANGED, modified });
}

static mode_t allowed_mode(const struct unpacker *unpacker, mode_t mode)
{
	return mode & ACCESSPERMS & ~unpacker->options->umask;
}

static void leave_to(struct unpacker *unpacker, size_t depth)
{
	for (; unpacker->depth > depth; unpacker->depth--) {
		struct level *level = present(unpacker);

		if (level->is_new)
			set_attributes(level->fd, level->mode, level->modified);
		fd_close(&level->fd);
		free(level->path);
	}
}

static void unpacker_release(struct unpacker *unpacker)
{
	leave_to(unpacker, 0);
	free(unpacker->top);
}

/* A file and a link may replace each other. Nothing else is replaced. */
static int check_replacement(struct unpacker *unpacker, const char *name, mode_t mode,
			     struct error *err)
{
	struct stat old;

	if (fstatat(present(unpacker)->fd, name, &old, AT_SYMLINK_NOFOLLOW) < 0 ||
	    (file_kind_is_copied(old.st_mode) && S_ISDIR(old.st_mode) == S_ISDIR(mode)))
		return 0;

	owned(char) path = path_of(unpacker, name);

	return error_set(err, FAULT_INPUT, "'%s' is %s, and cannot be replaced by %s", path,
			 file_kind_describe(old.st_mode), file_kind_describe(mode));
}

/* Goes down into a directory, which it makes if need be. */
static int enter(struct unpacker *unpacker, const char *name, struct error *err)
{
	const int above = present(unpacker)->fd;
	owned(char) path = path_of(unpacker, name);

	if (check_replacement(unpacker, name, S_IFDIR, err) < 0)
		return -1;

	bool is_new = mkdirat(above, name, S_IRWXU) == 0;

	if (!is_new && errno != EEXIST)
		return file_refuse(err, "make the directory", path);

	int fd = openat(above, name,
			(is_new ? O_RDONLY : O_PATH) | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return file_refuse(err, "enter", path);
	unpacker->levels[unpacker->depth++] =
		(struct level){ take(path), fd, is_new, allowed_mode(unpacker, 0755), UNCHANGED };
	return 0;
}

/* Makes the directory with the first `count` of these components the present one. */
static int go_to(struct unpacker *unpacker, const struct strings *components, size_t count,
		 struct error *err)
{
	size_t shared = 0;

	while (shared < count && shared + 1 < unpacker->depth &&
	       text_equal(components->items[shared], path_name(unpacker->levels[shared + 1].path)))
		shared++;
	leave_to(unpacker, shared + 1);
	for (size_t i = shared; i < count; i++)
		if (enter(unpacker, components->items[i], err) < 0)
			return -1;
	return 0;
}

static int make_file(struct unpacker *unpacker, const char *name, const struct tar_entry *entry,
		     struct error *err)
{
	const struct entry_source *source = unpacker->source;
	owned(char) path = path_of(unpacker, name);
	owned(char) chunk = xalloc(ENTRY_CHUNK_SIZE);
	scoped(staged_file) file = { 0 };
	ssize_t got = 0;

	if (staged_file_open(&file, present(unpacker)->fd) < 0)
		return file_refuse(err, "write", path);
	while ((got = source->read(source->context, chunk, err)) > 0) {
		if (fd_write_all(file.fd, chunk, (size_t)got) < 0)
			return file_refuse(err, "write", path);
		unpacker->totals->bytes += (uint64_t)got;
	}
	if (got < 0)
		return error_wrap(err, "cannot write '%s'", path);
	set_attributes(file.fd, allowed_mode(unpacker, entry->mode),
		       (struct timespec){ entry->modified });
	if (staged_file_commit(&file, name) < 0)
		return file_refuse(err, "write", path);
	unpacker->totals->files++;
	return 0;
}

static int make_link(struct unpacker *unpacker, const char *name, const struct tar_entry *entry,
		     struct error *err)
{
	const int directory = present(unpacker)->fd;
	owned(char) path = path_of(unpacker, name);
	scoped(staged_file) link = { 0 };

	if (staged_file_link(&link, directory, entry->target) < 0 ||
	    staged_file_commit(&link, name) < 0)
		return file_refuse(err, "make the link", path);
	utimensat(directory, name, (const struct timespec[]){ UNCHANGED, { entry->modified } },
		  AT_SYMLINK_NOFOLLOW);
	return 0;
}

static int refuse_entry(const struct tar_entry *entry, const char *why, struct error *err)
{
	return error_set(err, FAULT_INPUT, "the archive's entry '%.200s' is refused: %s",
			 entry->path, why);
}

/* Checks an entry, and gives the components of its path below the first level. */
static int locate(const struct unpacker *unpacker, const struct tar_entry *entry,
		  struct strings *components, struct error *err)
{
	const char *top_name = unpacker->options->top_name;
	const size_t skipped = !text_equal(top_name, ".");
	scoped(strings) given = { 0 };

	if (strlen(entry->path) >= PATH_MAX)
		return refuse_entry(entry, "its path is too long", err);
	strings_split(&given, entry->path, "/");
	while (strings_contain(&given, "."))
		strings_remove(&given, ".");
	if (*entry->path == '/' || strings_contain(&given, ".."))
		return refuse_entry(entry, "its path is absolute or has '..'", err);
	if (skipped && (given.count == 0 || !text_equal(given.items[0], top_name)))
		return refuse_entry(entry, "it was not asked for", err);
	if (given.count >= DEPTH_MAX)
		return refuse_entry(entry, "it lies too deep", err);
	if (!file_kind_is_copied(entry->mode))
		return refuse_entry(entry, "it is a hard link, a FIFO or a device", err);
	if (given.count == skipped && unpacker->needs_directory && !S_ISDIR(entry->mode))
		return error_set(err, FAULT_INPUT, "there is no directory '%s' to copy %s into",
				 unpacker->options->destination, file_kind_describe(entry->mode));
	if (unpacker->top)
		strings_add(components, unpacker->top);
	for (size_t i = skipped; i < given.count; i++)
		strings_add(components, given.items[i]);
	return 0;
}

static int make_entry(struct unpacker *unpacker, const struct tar_entry *entry, struct error *err)
{
	scoped(strings) components = { 0 };

	if (locate(unpacker, entry, &components, err) < 0)
		return -1;
	if (S_ISDIR(entry->mode)) {
		if (go_to(unpacker, &components, components.count, err) < 0)
			return -1;
		present(unpacker)->mode = allowed_mode(unpacker, entry->mode);
		present(unpacker)->modified = (struct timespec){ entry->modified };
		return 0;
	}

	const char *name = components.items[components.count - 1];

	if (go_to(unpacker, &components, components.count - 1, err) < 0 ||
	    check_replacement(unpacker, name, entry->mode, err) < 0)
		return -1;
	return S_ISREG(entry->mode) ? make_file(unpacker, name, entry, err) :
				      make_link(unpacker, name, entry, err);
}

/* The only links that are followed are those of the destination's own path, here. */
static int open_first_level(struct unpacker *unpacker, struct error *err)
{
	const char *destination = unpacker->options->destination;
	const bool is_contents = text_equal(unpacker->options->top_name, ".");
	owned(char) path = path_absolute(destination);

	unpacker->needs_directory = is_contents;
	if (!directory_exists(path)) {
		unpacker->needs_directory |= text_ends_with(destination, "/") ||
					     text_ends_with(destination, "/.");
		unpacker->top = text_copy(path_name(path));
		text_move(&path, path_parent(path));
	} else if (!is_contents) {
		unpacker->top = text_copy(unpacker->options->top_name);
	}

	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return file_refuse(err, "copy into", path);
	unpacker->levels[unpacker->depth++] = (struct level){ take(path), fd };
	return 0;
}

int unpack(const struct entry_source *source, const struct unpack_options *options,
	   struct copy_totals *totals, struct error *err)
{
	scoped(unpacker) unpacker = { source, options, totals };
	struct tar_entry entry = { 0 };
	int found = 0;

	if (open_first_level(&unpacker, err) < 0)
		return -1;
	while ((found = source->next(source->context, &entry, err)) > 0)
		if (make_entry(&unpacker, &entry, err) < 0)
			return -1;
	return found;
}
