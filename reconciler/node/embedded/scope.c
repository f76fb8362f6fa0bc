#include "node/embedded/scope.h"

#include <systemd/sd-daemon.h>
#include <systemd/sd-login.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "node/systemd/manager.h"

enum { MOVE_TIMEOUT_MS = 60000, MOVE_PAUSE_MS = 5 };

bool scope_is_needed(const struct hierarchies *all)
{
	return sd_booted() > 0 && !hierarchies_get(all, "name=systemd") &&
	       !hierarchies_offer(all, "pids");
}

static int request(const char *scope, struct error *err)
{
	owned(host) machine = NULL;
	owned(char) slice = NULL;

	int result = sd_pid_get_slice(0, &slice);

	if (result < 0)
		return error_code(err, -result, "cannot find this process's slice");
	if (host_connect_machine(&machine, err) < 0)
		return -1;
	/* clang-format off */
	return manager_command(machine, "StartTransientUnit", NULL, err, "ssa(sv)a(sa(sv))",
			 scope, "fail", 6,
			 "Description", "s", "Paddock embedded host",
			 "Slice", "s", slice,
			 "Delegate", "b", 1,
			 "TasksMax", "t", UINT64_MAX,
			 "CollectMode", "s", "inactive-or-failed",
			 "PIDs", "au", 1, (uint32_t)getpid(),
			 0);
	/* clang-format on */
}

int scope_enter(const char *name, struct hierarchies *all, struct error *err)
{
	/*
	 * The name must not begin with "paddock", since the system runtime takes all such units for
	 * its own.
	 */
	owned(char) scope = text_format("run-%s.scope", name);

	if (request(scope, err) < 0)
		return error_wrap(err, "cannot get a scope from the machine's systemd");

	int64_t deadline_ms = clock_monotonic_ms() + MOVE_TIMEOUT_MS;

	for (; clock_left_ms(deadline_ms) > 0; clock_sleep_ms(MOVE_PAUSE_MS)) {
		hierarchies_release(all);
		if (hierarchies_find(all, err) < 0)
			return -1;

		const struct hierarchy *unified = hierarchies_get(all, "");

		if (unified && text_equal(path_name(unified->directory), scope))
			return 0;
	}
	return error_set(err, FAULT_TRANSIENT, "the machine's systemd did not start %s", scope);
}
