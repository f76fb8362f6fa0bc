/* The parts of a stack's status that tell of its further ports. */
#pragma once

#include "model/record.h"

/* An object for each of the service's `ports`. */
json_t *addresses_of_ports(const struct record *record, const struct service *service);
