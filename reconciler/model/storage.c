#include "model/storage.h"

int storage_require_pool(bool has_pool, struct error *err)
{
	if (has_pool)
		return 0;
	error_set(err, FAULT_INPUT, "this host has no pool to move stacks to");
	return error_hint(err, "set 'storage: {pool: SIZE}' in the host's file, and restart the "
			       "reconciler");
}
