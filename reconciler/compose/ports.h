/* Imports `ports` and `expose`, into the one network that a stack's services share. */
#pragma once

#include "compose/import.h"

void import_ports(struct compose_service *service);
/*
 * Declares a port that is not published: the first as `port`, and the rest under `ports`. Returns
 * the object that takes its `publish`, which the service keeps; or NULL with a note.
 */
json_t *add_port(struct compose_service *service, unsigned port, struct position at);
