/* The keys `ready` and `health` of a service: how to tell that it has started, and still works. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_ready;  /* struct ready */
extern const struct type type_health; /* struct health */

/* Reports what either key cannot do for a service that has no port. */
void probes_check_without_port(const struct field_context *context, const struct yaml_node *node,
			       const struct service *service);
/* What the service's health check asks. If that is empty, it connects to the port. */
const struct ready *probes_health_check(const struct service *service);
