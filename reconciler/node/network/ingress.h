/*
 * The way in to a published service: a socket unit in the host's network, and a
 * proxy in the stack's that it starts on demand. Neither depends on the service.
 */
#pragma once

#include "model/record.h"
#include "node/systemd/unit.h"

/* Of both units. It differs whenever they must be replaced. The caller frees it. */
char *ingress_description(const struct record *record, const struct service *service);
/* Defines both units, which must be down, and has systemd start the sockets. */
int ingress_open(struct host *host, const struct record *record, const struct service *service,
		 struct error *err);
/* Returns once they listen. */
int ingress_await(struct host *host, const struct record *record, const struct service *service,
		  struct error *err);
