#include "storage/fault.h"

#include <sys/statvfs.h>

#include "base/text.h"
#include "model/layout.h"

char *storage_fault(const char *data_dir, const struct record *record)
{
	owned(char) disk = layout_stack_path(data_dir, record->incarnation, STACK_DISK);
	struct statvfs system;

	if (statvfs(disk, &system) == 0 && (system.f_flag & ST_RDONLY))
		return text_copy("its disk has become read-only");
	return NULL;
}
