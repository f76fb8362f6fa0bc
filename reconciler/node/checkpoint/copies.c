#include "node/checkpoint/copies.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "node/storage/file_storage.h"
#include "node/storage/pool_storage.h"
#include "node/storage/saved.h"

static const struct storage_kind *const kinds[] = { &file_storage, &pool_storage };

static char *path_of(const char *data_dir, const struct storage_kind *storage, const char *id)
{
	return text_format("%s/%s/%s", data_dir, storage->copies, id);
}

static int begin_in(const char *data_dir, const struct storage_kind *storage, const char *id,
		    char **path, struct error *err)
{
	owned(char) all = path_of(data_dir, storage, "");

	*path = path_of(data_dir, storage, id);
	return directory_make(all, 0700, err) < 0 ? -1 : directory_make(*path, 0700, err);
}

int copy_begin(const char *data_dir, const char *id, bool in_pool, char **path, struct error *err)
{
	return begin_in(data_dir, in_pool ? &pool_storage : &file_storage, id, path, err);
}

int copy_make(const struct disk *disk, const char *id, const struct strings *parts,
	      struct pause *pause, struct error *err)
{
	owned(char) path = NULL;

	if (begin_in(disk->data_dir, disk->storage, id, &path, err) < 0 ||
	    saved_make(disk, &(struct disk_copy){ path, parts, pause }, err) < 0)
		return -1;
	failpoint("copy.written");
	return 0;
}

int copy_find(const char *data_dir, const char *id, char **path, struct error *err)
{
	*path = path_of(data_dir, &pool_storage, id);
	if (!file_exists(*path))
		text_move(path, path_of(data_dir, &file_storage, id));
	return saved_check(*path, err);
}

int copies_list(const char *data_dir, struct strings *ids, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		owned(char) all = path_of(data_dir, kinds[i], "");

		if (directory_list(all, ids, err) < 0)
			return -1;
	}
	return 0;
}

int copy_remove(const char *data_dir, const char *id, struct error *err)
{
	if (!text_is_hex(id))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		owned(char) path = path_of(data_dir, kinds[i], id);

		if (saved_remove(path, err) < 0)
			return -1;
	}
	return 0;
}
