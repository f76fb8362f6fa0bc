/*
 * The ways in to a service that lead through a forwarder (helpers/forwarder/). Each is a socket
 * unit, which starts its forwarder on demand. Neither unit depends on the service's own.
 *
 * systemd hands a process its sockets only as it starts. So each entry has a forwarder of its own,
 * and a stack can gain or lose one while the others keep their connections.
 */
#pragma once

#include "model/observed.h"
#include "model/record.h"
#include "node/systemd/unit.h"

struct entry_point {
	const struct record *record;
	const struct service *service;
	/* ROLE_INGRESS listens in the machine's network, and ROLE_INTERNAL in the stack's. */
	enum instance_role role;
	unsigned port;
	char *socket, *forwarder; /* the units */
	char *description;	  /* of both; it changes whenever they must be replaced */
};

struct entry_points {
	struct entry_point *items;
	size_t count;
};

/* Adds those of one role that the record's release has. */
void entry_points_list(const struct record *record, enum instance_role role,
		       struct entry_points *points);
void entry_points_release(struct entry_points *points);

/* Defines both units, which must be down, and has systemd start the socket. */
int entry_point_open(struct host *host, const struct entry_point *point, struct error *err);
/* Waits until it listens. */
int entry_point_await(struct host *host, const struct entry_point *point, struct error *err);
