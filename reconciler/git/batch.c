/*
 * New objects of the reconciler's own repository wait in memory, and go to the disk together.
 *
 * libgit2 would sync each object and its directory in turn, which costs a file system's journal
 * two commits for each. Here all are written, then all synced, then all renamed, and then their
 * directories synced: two commits in all, and no file has its name before it is whole.
 */
#include "git/batch.h"

#include <fcntl.h>
#include <git2/sys/odb_backend.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "base/text.h"

struct object {
	git_object_t type;
	size_t header_size;
	struct buffer bytes; /* as Git hashes it: a header, and the contents */
};

struct batch {
	git_odb_backend backend; /* first, since libgit2 hands this address back */
	struct map objects;	 /* id -> struct object */
};

static void object_free(struct object *object)
{
	buffer_release(&object->bytes);
	free(object);
}

static const struct object *find(git_odb_backend *backend, const git_oid *id)
{
	char name[GIT_OID_HEXSZ + 1];

	return map_get(&((struct batch *)backend)->objects, git_oid_tostr(name, sizeof(name), id));
}

static int on_exists(git_odb_backend *backend, const git_oid *id)
{
	return find(backend, id) != NULL;
}

static int on_read_header(size_t *size, git_object_t *type, git_odb_backend *backend,
			  const git_oid *id)
{
	const struct object *object = find(backend, id);

	if (!object)
		return GIT_ENOTFOUND;
	*size = object->bytes.size - object->header_size;
	*type = object->type;
	return 0;
}

static int on_read(void **contents, size_t *size, git_object_t *type, git_odb_backend *backend,
		   const git_oid *id)
{
	if (on_read_header(size, type, backend, id) < 0)
		return GIT_ENOTFOUND;

	const struct object *object = find(backend, id);

	*contents = git_odb_backend_data_alloc(backend, *size + 1);
	if (!*contents)
		out_of_memory();
	memcpy(*contents, object->bytes.data + object->header_size, *size + 1);
	return 0;
}

/* libgit2 calls this only for an object that no store has. */
static int on_write(git_odb_backend *backend, const git_oid *id, const void *contents, size_t size,
		    git_object_t type)
{
	struct object *object = xalloc(sizeof(*object));
	owned(char) header = text_format("%s %zu", git_object_type2string(type), size);
	owned(char) name = id_format(id);

	*object = (struct object){ type, strlen(header) + 1 };
	buffer_add(&object->bytes, header, object->header_size);
	buffer_add(&object->bytes, contents, size);
	map_put(&((struct batch *)backend)->objects, name, object);
	return 0;
}

static void on_free(git_odb_backend *backend)
{
	map_release_with(&((struct batch *)backend)->objects, object_free);
	free(backend);
}

int batch_attach(struct repo *repo, struct error *err)
{
	struct batch *batch = xalloc(sizeof(*batch));

	batch->backend = (git_odb_backend){ .version = GIT_ODB_BACKEND_VERSION,
					    .read = on_read,
					    .read_header = on_read_header,
					    .write = on_write,
					    .exists = on_exists,
					    .free = on_free };
	if (git_odb_add_backend(repo->objects, &batch->backend, INT_MAX / 2) < 0) {
		free(batch);
		return error_git(err, "cannot open the repository for writing");
	}
	repo->batch = batch;
	return 0;
}

/* One stage for one object. `store` is the objects' directory. Returns -1 with errno set. */
typedef int stage(int store, const char *temporary, const char *id, const struct object *object);

static int write_temporary(int store, const char *temporary, const char *id UNUSED,
			   const struct object *object)
{
	uLongf size = compressBound(object->bytes.size);
	owned(char) packed = xalloc(size);
	owned_fd file = openat(store, temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0444);

	if (compress2((Bytef *)packed, &size, (const Bytef *)object->bytes.data, object->bytes.size,
		      Z_BEST_SPEED) != Z_OK)
		out_of_memory();
	if (file < 0 || fd_write_all(file, packed, size) < 0)
		return -1;
	/* Only a hint, so that the first sync finds all of them under way. */
	sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
	return 0;
}

static int sync_at(int directory, const char *name)
{
	owned_fd file = openat(directory, name, O_RDONLY | O_CLOEXEC);

	return file < 0 ? -1 : fsync(file);
}

static int sync_temporary(int store, const char *temporary, const char *id UNUSED,
			  const struct object *object UNUSED)
{
	return sync_at(store, temporary);
}

static int rename_into_place(int store, const char *temporary, const char *id,
			     const struct object *object UNUSED)
{
	owned(char) directory = text_slice(id, 2);
	owned(char) path = text_format("%s/%s", directory, id + 2);

	/* Packing, which may be running, removes a directory that is empty. */
	while (renameat(store, temporary, store, path) < 0)
		if (errno != ENOENT || faccessat(store, temporary, F_OK, 0) < 0 ||
		    (mkdirat(store, directory, 0755) < 0 && errno != EEXIST))
			return -1;
	return 0;
}

/* If the directory is gone again, the object is in a pack. */
static int sync_name(int store, const char *temporary UNUSED, const char *id,
		     const struct object *object UNUSED)
{
	owned(char) directory = text_slice(id, 2);

	return sync_at(store, directory) < 0 && errno != ENOENT ? -1 : 0;
}

static int discard(int store, const char *temporary, const char *id UNUSED,
		   const struct object *object UNUSED)
{
	unlinkat(store, temporary, 0);
	return 0;
}

static int for_each(const struct batch *batch, int store, stage *act)
{
	list_each (entry, &batch->objects) {
		owned(char) temporary = text_format("tmp_batch_%s", entry->key);

		if (act(store, temporary, entry->key, entry->value) < 0)
			return -1;
	}
	return 0;
}

int batch_flush(struct repo *repo, struct error *err)
{
	struct batch *batch = repo->batch;

	if (batch->objects.count == 0)
		return 0;

	owned(char) path = text_format("%sobjects", git_repository_path(repo->git));
	owned_fd store = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (store < 0 || for_each(batch, store, write_temporary) < 0 ||
	    for_each(batch, store, sync_temporary) < 0 ||
	    for_each(batch, store, rename_into_place) < 0 ||
	    for_each(batch, store, sync_name) < 0 || fsync(store) < 0) {
		error_fill_code(err, errno, "cannot write to '%s'", path);
		for_each(batch, store, discard);
		return -1;
	}
	map_release_with(&batch->objects, object_free);
	return 0;
}
