#include "node/stopping/teardown.h"

#include "base/failpoint.h"
#include "base/file.h"
#include "model/layout.h"
#include "node/caps/slices.h"
#include "node/sandbox/link_directory.h"
#include "node/sandbox/sandbox.h"
#include "node/stopping/expiry.h"
#include "node/stopping/stop_order.h"
#include "node/systemd/unit_name.h"

static int list_all(struct host *host, const char *stack, struct strings *names,
		    struct units *loaded, struct error *err)
{
	owned(char) pattern = unit_name_pattern(stack);

	if (definition_list(pattern, names, err) < 0 || units_list(host, pattern, loaded, err) < 0)
		return -1;
	list_each (unit, loaded)
		strings_add_once(names, unit->name);
	return 0;
}

/* Listing takes longer the more stacks there are, and a stack without a sandbox has no unit. */
int teardown_list(struct host *host, const char *stack, struct strings *names, struct units *loaded,
		  struct error *err)
{
	owned(char) directory = sandbox_path(stack, "");

	return file_exists(directory) ? list_all(host, stack, names, loaded, err) : 0;
}

static int remove_files(struct host *host, const char *stack, const char *unit, struct error *err)
{
	scoped(unit_name) name = { 0 };

	if (unit_name_parse(unit, &name) && name.role == ROLE_INGRESS) {
		/* A host that died has left the socket's file. */
		owned(char) socket = layout_ingress_socket(host_data_dir(host), stack,
							   name.service);

		if (file_remove(socket, err) < 0)
			return -1;
	}
	if ((name.role == ROLE_LINK || name.role == ROLE_ALLOW) &&
	    link_directory_leave(unit, err) < 0)
		return -1;
	return sandbox_remove_unit(stack, unit, err) < 0 ? -1 : definition_remove(unit, err);
}

int teardown_units(struct host *host, const char *stack, const struct strings *names,
		   struct error *err)
{
	if (stop_order_stop(host, stack, names, err) < 0)
		return -1;
	list_each (name, names)
		if (remove_files(host, stack, *name, err) < 0)
			return -1;
	return 0;
}

static int remove_slice(struct host *host, const char *stack, const char *parent, struct error *err)
{
	owned(char) slice = unit_name_of_slice(stack, parent);

	return slices_remove(host, slice, err);
}

int teardown_stack(struct host *host, const char *stack, struct strings *notices, struct error *err)
{
	scoped(strings) names = { 0 };
	scoped(units) loaded = { 0 };

	stop_order_end_tasks(host, stack);
	if (list_all(host, stack, &names, &loaded, err) < 0 ||
	    teardown_units(host, stack, &names, err) < 0)
		return -1;
	sandbox_take_notices(stack, notices);
	failpoint("destroy.units-stopped");

	/* The expiry timer stays until nothing of the stack is left that could run. */
	if (remove_slice(host, stack, NULL, err) < 0 || remove_slice(host, stack, "*", err) < 0 ||
	    slices_remove_empty_of_children(host, err) < 0 || expiry_cancel(host, stack, err) < 0)
		return -1;
	failpoint("destroy.slice-stopped");

	if (sandbox_remove(stack, err) < 0)
		return -1;
	failpoint("destroy.sandbox-removed");
	return 0;
}
