/*
 * Incoming connections to a published service. A socket unit listens in the machine's network, and
 * on demand starts a proxy in the stack's network. Neither unit depends on the service's own.
 */
#pragma once

#include "model/record.h"
#include "node/systemd/unit.h"

/*
 * The description of both units, which changes whenever they must be replaced. The caller frees it.
 */
char *ingress_description(const struct record *record, const struct service *service);
/* Defines both units, which must be down, and has systemd start the sockets. */
int ingress_open(struct host *host, const struct record *record, const struct service *service,
		 struct error *err);
/* Waits until the sockets listen. */
int ingress_await(struct host *host, const struct record *record, const struct service *service,
		  struct error *err);
