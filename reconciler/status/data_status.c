#include "status/data_status.h"

#include <sys/statvfs.h>

#include "backups/marks.h"
#include "base/clock.h"
#include "model/backup_work.h"

static json_t *report_space(int64_t size, int64_t free_bytes)
{
	return json_pack("{sI sI}", "size", (json_int_t)size, "free", (json_int_t)free_bytes);
}

static json_t *report_pool(const struct node *node)
{
	struct pool_space space;

	if (!node_measure_pool(node, &space))
		return json_null();

	json_t *json = report_space(space.size, space.free);

	json_object_set_new(json, "headroom", json_integer(space.headroom));
	return json;
}

json_t *data_status_of_storage(const struct node *node, const char *data_dir)
{
	bool in_pool = node_prefers_pool(node);
	struct statvfs host = { 0 };

	statvfs(data_dir, &host);
	return json_pack("{ss ss so so}", "kind", in_pool ? STORAGE_NAME_POOL : STORAGE_NAME_FILES,
			 "advice", in_pool ? STORAGE_ADVICE_ON_POOL : STORAGE_ADVICE_ON_FILES,
			 "pool", report_pool(node), "files",
			 report_space((int64_t)(host.f_blocks * host.f_frsize),
				      (int64_t)(host.f_bavail * host.f_frsize)));
}

/* A schedule that the host cannot follow shows at once, and not only when its time has come. */
json_t *data_status_of_stack_backups(const struct record *record, const struct config *config)
{
	const struct backup_policy *policy = &record->release->spec->backup;
	struct backup_history history = record->backups;
	scoped(error) err = { 0 };

	if (policy->schedule && backup_require_config(&config->backup, &err) < 0)
		history.failure = err.text;
	return backup_report(&history, policy, clock_now());
}

json_t *data_status_of_host_backups(const struct ledger *ledger, const struct config *config)
{
	scoped(backup_history) history = { 0 };

	marks_get_host_history(ledger, &history);
	return backup_report(&history, &config->backup.policy, clock_now());
}
