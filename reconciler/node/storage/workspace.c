#include "node/storage/workspace.h"

#include <unistd.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/tree.h"
#include "model/layout.h"
#include "node/storage/file_disk.h"
#include "node/storage/mount_point.h"
#include "node/storage/storage.h"

static int make_scratch(const char *data_dir, const struct record *record, const char *name,
			struct error *err)
{
	owned(char) path = layout_stack_path(data_dir, record->incarnation, name);
	uid_t builder = builder_of(record->uid);

	if (directory_make(path, 0700, err) < 0)
		return -1;
	if (chown(path, builder, builder) < 0)
		return error_errno(err, "cannot give '%s' to user %u", path, builder);
	return 0;
}

int workspace_make(const char *data_dir, const struct record *record, const struct service *service,
		   struct error *err)
{
	owned(char) top = layout_stack_path(data_dir, record->incarnation, STACK_WORKSPACE);
	owned(char) source = layout_stack_path(data_dir, record->incarnation, WORKSPACE_SOURCE);

	if (directory_make(top, 0700, err) < 0 ||
	    file_disk_open(top, record->release->spec->capacity.disk_bytes, err) < 0 ||
	    make_scratch(data_dir, record, WORKSPACE_TMP, err) < 0 ||
	    make_scratch(data_dir, record, WORKSPACE_HOME, err) < 0 ||
	    directory_make(source, 0700, err) < 0 ||
	    storage_check_out(data_dir, record->release, service, source, builder_of(record->uid),
			      err) < 0)
		return -1;
	failpoint("build.workspace-made");
	return 0;
}

bool workspace_exists(const char *data_dir, const char *incarnation)
{
	owned(char) top = layout_stack_path(data_dir, incarnation, STACK_WORKSPACE);

	return file_exists(top);
}

int workspace_remove(const char *data_dir, const char *incarnation, struct error *err)
{
	owned(char) top = layout_stack_path(data_dir, incarnation, STACK_WORKSPACE);

	if (!file_exists(top))
		return 0;
	if (mount_point_close(top, err) < 0 || tree_remove(top, err) < 0)
		return -1;
	failpoint("build.workspace-removed");
	return 0;
}
