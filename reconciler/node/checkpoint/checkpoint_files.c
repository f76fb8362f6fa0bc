#include "node/checkpoint/checkpoint_files.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "node/storage/saved.h"

static char *directory_of(const struct disk *disk)
{
	return text_format("%s/%s", disk->home, disk->storage->checkpoints);
}

char *checkpoint_path(const struct disk *disk, const char *id)
{
	owned(char) directory = directory_of(disk);

	return text_format("%s/%s", directory, id);
}

bool checkpoint_exists(const struct disk *disk, const char *id)
{
	owned(char) path = checkpoint_path(disk, id);

	return file_exists(path);
}

int checkpoint_write(const struct disk *disk, const char *id, struct pause *pause,
		     struct error *err)
{
	owned(char) path = checkpoint_path(disk, id);
	owned(char) unfinished = text_format("%s.new", path);
	scoped(strings) parts = { 0 };
	const struct disk_copy copy = { unfinished, &parts, pause, .is_checkpoint = true };

	saved_list_parts(&parts);
	if (saved_make(disk, &copy, err) < 0)
		return -1;
	failpoint("checkpoint.written");
	return file_move(unfinished, path, err);
}

int checkpoints_prune(const struct disk *disk, const struct record *record, struct error *err)
{
	const struct checkpoints *checkpoints = &record->checkpoints;
	owned(char) directory = directory_of(disk);
	scoped(strings) kept = { 0 };

	list_each (checkpoint, checkpoints)
		strings_add(&kept, checkpoint->id);
	if (checkpoints->before_update.id)
		strings_add(&kept, checkpoints->before_update.id);
	if (checkpoints->replacement)
		strings_addf(&kept, "%s" CHECKPOINT_STAGED, checkpoints->replacement);
	return saved_prune(directory, &kept, err);
}
