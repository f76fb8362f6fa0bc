#include "source/commit_specs.h"

#include <string.h>

#include "base/text.h"
#include "git/files.h"
#include "source/extends.h"
#include "source/size_limits.h"
#include "spec/yaml/limits.h"

/* Reads of other commits in between should not push out the files of the branch. */
enum { KEEP_FOR_READS = 8 };

struct cached {
	struct spec_file *file;
	uint64_t last_read;
};

struct source_cache {
	struct map files; /* "ID KIND PATH" -> struct cached */
	uint64_t reads;
};

struct commit_reader {
	struct repo *repo;
	const struct source_query *query;
	struct source_cache *cache;
};

struct source_cache *source_cache_new(void)
{
	return xalloc(sizeof(struct source_cache));
}

static void cached_free(struct cached *cached)
{
	spec_file_free(cached->file);
	free(cached);
}

void source_cache_free(struct source_cache *cache)
{
	if (cache)
		map_release_with(&cache->files, cached_free);
	free(cache);
}

static void forget_unused(struct source_cache *cache)
{
	for (size_t i = cache->files.count; i-- > 0;) {
		const struct entry *entry = &cache->files.items[i];
		const struct cached *cached = entry->value;

		if (cache->reads - cached->last_read > KEEP_FOR_READS)
			cached_free(map_remove(&cache->files, entry->key));
	}
}

/* A submodule counts whatever its name, since specs in it would silently be missed. */
static bool is_spec(const struct repo_file *entry, const char *directory)
{
	owned(char) path = text_format("/%s", entry->path);
	const char *below = path + (text_equal(directory, ".") ? 0 : strlen(directory) + 1);

	return !strstr(below, "/.") && (entry->kind == REPO_SUBMODULE || spec_path_is_yaml(path));
}

static int read_file(struct repo *repo, const struct repo_file *entry, struct spec_file **out,
		     struct error *err)
{
	scoped(buffer) contents = { 0 };

	if (entry->kind != REPO_FILE) {
		*out = spec_file_refused(entry->path, entry->kind == REPO_LINK ? SPEC_IS_LINK :
										 SPEC_IS_SUBMODULE);
	} else if (repo_read_blob(repo, entry->id, LIMIT_FILE_BYTES, &contents, err) == 0) {
		*out = spec_file_parse(entry->path, &contents);
	} else if (err->kind == FAULT_INPUT) {
		error_release(err);
		*out = spec_file_refused(entry->path, SPEC_IS_TOO_LARGE);
	} else {
		return error_wrap(err, "cannot read '%s'", entry->path);
	}
	return 0;
}

static int add_file(const struct commit_reader *reader, const struct repo_file *entry,
		    struct map *files, struct error *err)
{
	owned(char) key = text_format("%s %d %s", entry->id, entry->kind, entry->path);
	struct cached *cached = map_get(&reader->cache->files, key);
	struct spec_file *file = NULL;

	if (!cached) {
		if (read_file(reader->repo, entry, &file, err) < 0)
			return -1;
		cached = xalloc(sizeof(*cached));
		cached->file = file;
		map_put(&reader->cache->files, key, cached);
	}
	cached->last_read = reader->cache->reads;
	spec_file_free(map_put(files, entry->path, spec_file_ref(cached->file)));
	return 0;
}

static int add_files(const struct commit_reader *reader, struct map *files, struct error *err)
{
	const struct source_query *query = reader->query;
	scoped(repo_files) entries = { 0 };
	struct spec_size total = { 0 };

	if (repo_list_files(reader->repo, query->commit, query->directory, &entries, err) < 0) {
		if (err->kind != FAULT_MISSING)
			return -1;
		error_release(err);
		return 0;
	}
	list_each (entry, &entries) {
		if (!is_spec(entry, query->directory))
			continue;
		if (add_file(reader, entry, files, err) < 0 ||
		    size_limits_count_file(&total, map_get(files, entry->path), err) < 0)
			return -1;
	}
	return 0;
}

int source_read_files(struct repo *repo, const struct source_query *query, struct spec_files *files,
		      struct error *err)
{
	owned(source_cache) own_cache = query->cache ? NULL : source_cache_new();
	struct commit_reader reader = { repo, query, query->cache ? query->cache : own_cache };

	reader.cache->reads++;
	forget_unused(reader.cache);
	if (add_files(&reader, &files->by_path, err) < 0)
		return -1;
	extends_apply(files);
	size_limits_apply(files);
	return 0;
}
