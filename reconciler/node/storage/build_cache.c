#include "node/storage/build_cache.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/filesystem/tree_copy.h"
#include "node/filesystem/walk.h"

#define CACHE "build-cache"
/* In an entry's directory, whose mtime is its last use. */
#define TREE "tree"
#define SIZES "sizes.json"
/* An entry gets this name while it is being removed. */
#define BEING_REMOVED "removed"
/* Below an incarnation's directory: an entry on its way into the cache. */
#define STAGED STACK_WORKSPACE "/cached"

enum { SIZES_VERSION = 1, GROWTH_MAX = 3, SMALL_BYTES = 256 << 20 };

struct sizes {
	int64_t now, first; /* in bytes on the disk; `first` is after a build from nothing */
};

struct cache_entries {
	struct cache_entry {
		const char *name;
		int64_t bytes;
		struct timespec used;
	} * items;
	size_t count;
};

static void cache_entries_release(struct cache_entries *entries)
{
	free(entries->items);
}

static char *entry_path(const struct order *order, const char *name)
{
	return text_format("%s/" CACHE "/%s", order->data_dir, name);
}

/* Readers share the lock. Whoever adds or removes an entry has it alone. */
static int lock_cache(const struct order *order, int kind, struct error *err)
{
	owned(char) path = layout_path(order->data_dir, CACHE);

	if (directory_make(path, 0700, err) < 0)
		return -1;
	return directory_lock(path, kind, err);
}

/* False for an entry that is absent, damaged or of a later version. */
static bool read_sizes(const char *entry, struct sizes *sizes)
{
	owned(char) path = text_format("%s/" SIZES, entry);
	scoped(error) ignored = { 0 };
	owned(json) json = NULL;

	if (json_read(path, &json, &ignored) < 0 ||
	    json_check_version(json, SIZES_VERSION, &ignored) < 0)
		return false;
	*sizes = (struct sizes){ json_get_number(json, "now"), json_get_number(json, "first") };
	return true;
}

static int write_sizes(const char *entry, struct sizes sizes, struct error *err)
{
	owned(char) path = text_format("%s/" SIZES, entry);
	owned(json) json = json_pack("{si sI sI}", "version", SIZES_VERSION, "now",
				     (json_int_t)sizes.now, "first", (json_int_t)sizes.first);

	return json_write(path, json, (struct file_options){ .mode = 0600 }, err);
}

int64_t build_cache_bytes(const struct order *order, const char *key)
{
	owned(char) entry = entry_path(order, key);
	struct sizes sizes;

	return read_sizes(entry, &sizes) ? sizes.now : 0;
}

/* Returns 1 if the key has a tree. */
static int restore(const struct order *order, const char *key, const char *to, uid_t owner,
		   struct error *err)
{
	const struct tree_copy_options options = { .owner = owner, .exact = true };
	owned(char) entry = entry_path(order, key);
	owned(char) tree = text_format("%s/" TREE, entry);
	owned_fd lock = lock_cache(order, LOCK_SH, err);
	struct sizes sizes;

	if (lock < 0 || !read_sizes(entry, &sizes))
		return lock < 0 ? -1 : 0;
	if (utimensat(AT_FDCWD, entry, NULL, 0) < 0)
		return error_errno(err, "cannot touch '%s'", entry);
	return tree_copy(tree, to, &options, err) < 0 ? -1 : 1;
}

bool build_cache_restore(const struct order *order, const char *key, const char *to, uid_t owner)
{
	scoped(error) err = { 0 };
	int found = restore(order, key, to, owner, &err);

	if (found >= 0)
		return found;
	log_warning("stack %s builds without its cache: %s", order->stack, err.text);
	if (tree_remove(to, &err) < 0 || directory_make(to, 0755, &err) < 0)
		log_error(&err);
	return false;
}

static int add_size(void *context, const struct walk_entry *entry)
{
	*(int64_t *)context += entry->status.st_blocks * S_BLKSIZE;
	return 0;
}

static int measure(const struct cache_update *update, int64_t *bytes, struct error *err)
{
	struct walk walk = { .only = update->only, .visit = add_size, .context = bytes };
	owned_fd top = open(update->from, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (top < 0)
		return error_errno(err, "cannot open '%s'", update->from);
	return walk_tree(&walk, top, err);
}

/* It is renamed first, so that a crash leaves no half of an entry under a key. */
static int remove_entry(const struct order *order, const char *name, struct error *err)
{
	owned(char) path = entry_path(order, name);
	owned(char) aside = entry_path(order, BEING_REMOVED);

	if (tree_remove(aside, err) < 0)
		return -1;
	if (rename(path, aside) < 0 && errno != ENOENT)
		return error_errno(err, "cannot remove '%s'", path);
	return tree_remove(aside, err);
}

static int compare_newest_first(const void *a, const void *b)
{
	struct timespec first = ((const struct cache_entry *)a)->used;
	struct timespec second = ((const struct cache_entry *)b)->used;

	if (first.tv_sec != second.tv_sec)
		return first.tv_sec < second.tv_sec ? 1 : -1;
	return (first.tv_nsec < second.tv_nsec) - (first.tv_nsec > second.tv_nsec);
}

static int trim(const struct order *order, struct error *err)
{
	owned(char) cache = layout_path(order->data_dir, CACHE);
	scoped(strings) names = { 0 };
	scoped(cache_entries) entries = { 0 };
	int64_t total = 0;

	if (directory_list(cache, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = entry_path(order, *name);
		struct sizes sizes;
		struct stat status;

		if (read_sizes(path, &sizes) && stat(path, &status) == 0)
			*list_add(&entries) = (struct cache_entry){ *name, sizes.now,
								    status.st_mtim };
		else if (remove_entry(order, *name, err) < 0)
			return -1;
	}
	if (entries.count > 0)
		qsort(entries.items, entries.count, sizeof(*entries.items), compare_newest_first);
	list_each (entry, &entries) {
		total += entry->bytes;
		if (total > order->build_cache_bytes && remove_entry(order, entry->name, err) < 0)
			return -1;
	}
	return 0;
}

static bool is_worth_keeping(const struct order *order, const struct cache_update *update,
			     struct sizes sizes)
{
	return sizes.now > 0 && sizes.now <= order->build_cache_bytes &&
	       (!update->max_bytes || sizes.now <= update->max_bytes) &&
	       sizes.now <= MAX(GROWTH_MAX * sizes.first, (int64_t)SMALL_BYTES);
}

static int stage(const struct cache_update *update, const char *staged, struct sizes sizes,
		 struct error *err)
{
	const struct tree_copy_options options = { .only = update->only, .exact = true };
	owned(char) tree = text_format("%s/" TREE, staged);

	if (tree_remove(staged, err) < 0 || directory_make(staged, 0700, err) < 0 ||
	    directory_make(tree, 0700, err) < 0 || tree_copy(update->from, tree, &options, err) < 0)
		return -1;
	return write_sizes(staged, sizes, err);
}

static int save(const struct order *order, const struct cache_update *update, const char *staged,
		struct error *err)
{
	owned(char) entry = entry_path(order, update->key);
	struct sizes sizes = { 0 }, before = { 0 };

	if (measure(update, &sizes.now, err) < 0)
		return -1;
	sizes.first = read_sizes(entry, &before) ? before.first : sizes.now;

	bool kept = is_worth_keeping(order, update, sizes);

	if (kept && stage(update, staged, sizes, err) < 0)
		return -1;
	failpoint("build.cache-staged");

	owned_fd lock = lock_cache(order, LOCK_EX, err);

	if (lock < 0 || remove_entry(order, update->key, err) < 0)
		return -1;
	if (kept && rename(staged, entry) < 0)
		return error_errno(err, "cannot create '%s'", entry);
	return trim(order, err);
}

void build_cache_save(const struct order *order, const struct cache_update *update)
{
	owned(char) staged = layout_stack_path(order->data_dir, order->record->incarnation, STAGED);
	scoped(error) err = { 0 };

	if (save(order, update, staged, &err) == 0)
		return;
	log_warning("stack %s cannot keep the cache of its build: %s", order->stack, err.text);
	/* The disk may be full, and the build's result still needs room. */
	if (tree_remove(staged, &err) < 0)
		log_error(&err);
}
