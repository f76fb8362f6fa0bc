/*
 * Watching a service that keeps running: whether it has become ready, and then whether it stays
 * healthy. The results go into its instance's file, where the forwarders and the reconciler read
 * them.
 *
 * At an instance's first start an executor waits for it to be ready, and says so in that file. The
 * launcher tests for readiness only after a restart by systemd, or once the executor has given up.
 */
#pragma once

#include "helpers/launcher/running.h"

/*
 * Returns when the command has ended or is asked to stop. It also returns when the service has
 * become unhealthy, and only then is the result true.
 */
bool health_watch(struct running *running);
/* Waits before the restart of an unhealthy service, for longer the more often that has happened. */
void health_back_off(struct running *running);
