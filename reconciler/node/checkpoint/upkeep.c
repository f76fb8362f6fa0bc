#include "node/checkpoint/upkeep.h"

#include "node/checkpoint/copies.h"
#include "node/storage/pool.h"
#include "node/storage/pool_disk.h"
#include "node/systemd/host.h"

int upkeep_handle(const json_t *arguments, json_t **result, struct error *err)
{
	scoped(strings) copies = { 0 };
	owned(host) host = NULL;
	struct pool_space space;

	if (host_find(json_get_text(arguments, "data_dir"), &host, err) < 0)
		return -1;

	owned(char) data_dir = host_path(host, host_data_dir(host));
	bool has_pool = pool_measure(data_dir, &space);

	if (has_pool && pool_keep_headroom(data_dir, err) < 0)
		return -1;
	json_get_strings(arguments, "copies", &copies);
	list_each (id, &copies)
		if (copy_remove(data_dir, *id, err) < 0)
			return -1;
	if (has_pool && pool_disks_sweep(data_dir, err) < 0)
		return -1;
	*result = json_object();
	return 0;
}
