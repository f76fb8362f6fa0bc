/* The one proxy (helpers/gateway) that serves all gateways of a stack. Enter the host first. */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

/*
 * Makes it serve exactly the gateways of the record's release, and closes it if there are none.
 * `secrets` has their values by gateway. One that has none refuses every request.
 */
int gateway_proxy_set(struct host *host, const struct record *record, const struct pairs *secrets,
		      struct error *err);
