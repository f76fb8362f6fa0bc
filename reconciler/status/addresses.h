/* The parts of a stack's status that tell of its further ports and its links. */
#pragma once

#include "model/observed.h"
#include "model/record.h"

/* An object for each of the service's `ports`. */
json_t *addresses_of_ports(const struct record *record, const struct service *service);
/* An object for each of the stack's links. `observed` may be NULL. */
json_t *addresses_of_links(const struct record *record, const struct observed *observed);
