/*
 * The units of an entry point (model/entry_points.h). Each has a socket unit, which starts its
 * forwarder (helpers/forwarder/) on demand. Neither unit depends on the service's own.
 *
 * systemd hands a process its sockets only as it starts. So each entry has a forwarder of its own,
 * and a stack can gain or lose one while the others keep their connections.
 */
#pragma once

#include "model/entry_points.h"
#include "node/systemd/unit.h"

struct entry_unit {
	const struct record *record;
	const struct entry_point *point;
	char *socket, *forwarder;
	char *description; /* of both; it changes whenever they must be replaced */
};

struct entry_units {
	struct entry_unit *items;
	size_t count;
	struct entry_points points;
};

/* Fills an empty list with those of the record's release. */
void entry_units_list(const struct record *record, struct entry_units *entries);
void entry_units_release(struct entry_units *entries);

/* Defines both units, which must be down, and has systemd start the socket. */
int entry_unit_open(struct host *host, const struct entry_unit *entry, struct error *err);
/* Waits until it listens. */
int entry_unit_await(struct host *host, const struct entry_unit *entry, struct error *err);
