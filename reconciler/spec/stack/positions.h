/* Where the parts of a stack are written. `root` is the mapping that the stack was read from. */
#pragma once

#include "spec/stack/ports.h"

/* Where a key of a service is, or else the service, or else what is nearest. */
struct position service_key_position(const struct yaml_node *root, const struct service *service,
				     const char *key);
/* That of the service's `key` for its own port, and of the entry in `ports` for any other. */
struct position service_port_position(const struct yaml_node *root, const struct service_port *port,
				      const char *key);
/* Where a link is, or else what is nearest. */
struct position link_position(const struct yaml_node *root, const char *name);
/* Where a key of `children` is, or else what is nearest. */
struct position children_key_position(const struct yaml_node *root, const char *key);
