#include "node/machine/connect.h"

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "model/terms.h"
#include "node/caps/slices.h"
#include "node/machine/host_start.h"
#include "node/stopping/stop_order.h"
#include "node/storage/pool.h"

json_t *connect_arguments(const char *data_dir, const struct config *config)
{
	return json_pack("{ss si so si sI}", "data_dir", data_dir, "runtime", (int)config->runtime,
			 "capacity", capacity_to_numbers(&config->limits.capacity), "storage",
			 (int)config->storage.choice, "pool_bytes",
			 (json_int_t)config->storage.pool_bytes);
}

/* The pool is mounted in the manager's namespace, as the stacks' disks are. */
static int set_up_storage(struct host *host, const struct storage_config *storage,
			  bool *prefers_pool, struct error *err)
{
	owned(char) data_dir = text_copy(host_data_dir(host));
	owned(char) pool_file = layout_path(data_dir, LAYOUT_POOL_FILE);

	if (!*prefers_pool && !file_exists(pool_file))
		return 0;
	return host_enter(host, err) < 0 ? -1 : pool_set_up(data_dir, storage, prefers_pool, err);
}

int connect_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	enum runtime_kind runtime = (enum runtime_kind)json_get_number(arguments, "runtime");
	const struct storage_config storage = {
		.choice = (enum storage_choice)json_get_number(arguments, "storage"),
		.pool_bytes = json_get_number(arguments, "pool_bytes"),
	};
	struct capacity capacity = { 0 };
	bool prefers_pool = false;
	owned(host) host = NULL;

	if (codec_read(&codec_capacity, json_object_get(arguments, "capacity"), &capacity, err) <
		    0 ||
	    pool_choose(data_dir, &storage, &prefers_pool, err) < 0 ||
	    host_start(data_dir, runtime, &host, err) < 0 ||
	    slices_cap_host(host, &capacity, stop_order_stop_all, err) < 0 ||
	    stop_order_enable_at_shutdown(host, err) < 0 ||
	    set_up_storage(host, &storage, &prefers_pool, err) < 0)
		return -1;
	*result = json_pack("{sb}", "prefers_pool", prefers_pool);
	return 0;
}
