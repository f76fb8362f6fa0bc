/* The key `domains`: host names of a service's own, under which the front serves it. */
#pragma once

#include "spec/fields/field.h"
#include "spec/stack/definition.h"

extern const struct type type_domains; /* struct strings */

/* Reports the services that cannot have their domains. `root` is what the stack was read from. */
void domains_check(const struct field_context *context, const struct yaml_node *root,
		   const struct stack *stack);

/* The service of the stack that has the domain, or NULL. */
const struct service *domain_service(const struct stack *stack, const char *domain);
/* Where one of the service's domains is written. */
struct position domain_position(const struct yaml_node *root, const struct service *service,
				const char *domain);
/* Whether the host's `url` pattern could give that name, which is in lower case, to a stack. */
bool domain_fits_url(const char *domain, const char *pattern);
/* Takes them from every service, for a copy of the stack. */
void domains_drop(struct stack *draft);
