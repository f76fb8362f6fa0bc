#include "node/apply/prune.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/prepare/images.h"
#include "node/sandbox/task_lock.h"
#include "node/storage/storage.h"
#include "node/systemd/unit.h"
#include "node/systemd/unit_name.h"

static int find_cron_run(struct work *work, bool *running, struct error *err)
{
	scoped(strings) names = { 0 };
	scoped(units) units = { 0 };

	list_each (service, &work->record->release->spec->services) {
		owned(char) name = unit_name_of(work->record->name, service, 1, ROLE_MAIN);

		if (service->type == SERVICE_CRON)
			strings_add(&names, name);
	}
	if (units_list_named(work->host, &names, &units, err) < 0)
		return -1;
	list_each (unit, &units)
		*running = *running || unit_is_running(unit);
	return 0;
}

static int prune_cron_files(const struct work *work, struct error *err)
{
	const struct record *record = work->record;
	owned(char) all = layout_stack_path(work->order->data_dir, record->incarnation, STACK_CRON);
	scoped(strings) names = { 0 };

	if (directory_list(all, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", all, *name);

		if (!stack_service(record->release->spec, *name) && file_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

/* Adds the names in one of the stack's directories that a running command has claimed. */
static int list_claimed(const struct work *work, const char *directory, struct strings *claimed,
			struct error *err)
{
	const struct record *record = work->record;
	owned(char) path = layout_stack_path(work->order->data_dir, record->incarnation, directory);
	scoped(strings) names = { 0 };

	if (directory_list(path, &names, err) < 0)
		return -1;
	list_each (name, &names)
		if (task_lock_is_claimed(work->host, record->name, *name))
			strings_add(claimed, *name);
	return 0;
}

/* A command that starts from now on gets the new copies, and so claims no old one. */
static int prune_storage(const struct work *work, struct error *err)
{
	scoped(strings) claimed = { 0 };

	if (list_claimed(work, STACK_SOURCES, &claimed, err) < 0 ||
	    list_claimed(work, STACK_BUILT, &claimed, err) < 0)
		return -1;
	return storage_prune(work->order->data_dir, work->record, &claimed, err);
}

int prune_old_files(struct work *work, struct error *err)
{
	bool has_run = false;

	if (find_cron_run(work, &has_run, err) < 0 || prune_cron_files(work, err) < 0)
		return -1;
	if (!has_run && (images_prune(work, err) < 0 || prune_storage(work, err) < 0))
		return -1;
	failpoint("converge.storage-pruned");
	return 0;
}
