#include "node/prepare/sleep_marks.h"

#include <unistd.h>

#include "base/file.h"
#include "model/layout.h"
#include "node/sandbox/directory.h"
#include "supervision/traffic.h"

static char *lasting_mark(const struct work *work)
{
	return layout_stack_path(work->order->data_dir, work->record->incarnation, STACK_ASLEEP);
}

bool sleep_marks_exist(const struct work *work)
{
	owned(char) present = sandbox_traffic_path(work->record->name, TRAFFIC_ASLEEP);
	owned(char) lasting = lasting_mark(work);

	return file_exists(present) || file_exists(lasting);
}

int sleep_marks_begin(const struct work *work, struct error *err)
{
	owned(char) path = sandbox_traffic_path(work->record->name, TRAFFIC_ASLEEP);

	return file_replace_text(path, "", (struct file_options){ 0 }, err);
}

void sleep_marks_remember(const struct work *work)
{
	owned(char) path = lasting_mark(work);
	scoped(error) ignored = { 0 };

	file_replace_text(path, "", (struct file_options){ 0 }, &ignored);
}

void sleep_marks_forget(const struct work *work)
{
	owned(char) path = lasting_mark(work);

	unlink(path);
}

void sleep_marks_remove(const struct work *work)
{
	owned(char) path = sandbox_traffic_path(work->record->name, TRAFFIC_ASLEEP);

	sleep_marks_forget(work);
	unlink(path);
}
