/* Joining a holder's namespaces, and making one command's mounts. This needs root. */
#pragma once

#include "base/launch.h"

struct entrance {
	bool temporary; /* the stack has an expiry, which has not come */
	int users;	/* with LAUNCH_AS_ROOT, the holder's user namespace; otherwise -1 */
};

/*
 * Afterwards the caller has the holder's network, IPC and UTS namespaces, a mount namespace and a
 * cgroup namespace of its own, and forks into the holder's PID namespace.
 */
int enter_sandbox(const struct launch *launch, struct entrance *entrance, struct error *err);
