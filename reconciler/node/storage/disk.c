#include "node/storage/disk.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/storage/file_disk.h"
#include "node/storage/file_storage.h"
#include "node/storage/pool_disk.h"
#include "node/storage/pool_storage.h"

static bool has(const char *home, const char *name)
{
	owned(char) path = text_format("%s/%s", home, name);

	return file_exists(path);
}

static const struct storage_kind *storage_of(const char *home, bool prefers_pool)
{
	if (pool_disk_exists(home))
		return &pool_storage;
	if (has(home, STACK_DISK) || has(home, STACK_VOLUME) || has(home, STACK_PLAIN_COPY))
		return &file_storage;
	return prefers_pool ? &pool_storage : &file_storage;
}

struct disk disk_of(const char *data_dir, const struct record *record, bool prefers_pool)
{
	char *home = layout_stack_path(data_dir, record->incarnation, NULL);

	return (struct disk){ .storage = storage_of(home, prefers_pool),
			      .data_dir = data_dir,
			      .incarnation = record->incarnation,
			      .home = home,
			      .owner = record->uid,
			      .cap = record->release->spec->capacity.disk_bytes,
			      .temporary = !stack_is_lasting(record->release->spec) };
}

void disk_release(struct disk *disk)
{
	text_set(&disk->home, NULL);
}

bool disk_is_in_pool(const struct disk *disk)
{
	return disk->storage == &pool_storage;
}

bool disk_is_closed(const struct disk *disk)
{
	return disk_is_in_pool(disk) ? pool_disk_is_closed(disk->home) :
				       file_disk_is_closed(disk->home);
}

void disk_forget_lost(const struct disk *disk)
{
	owned(char) point = text_format("%s/" STACK_DISK, disk->home);
	owned(char) link = text_format("%s/" STACK_POOL_LINK, disk->home);

	/* An empty mount point would be taken for a disk without a cap. */
	rmdir(point);
	if (!directory_exists(link))
		unlink(link);
}
