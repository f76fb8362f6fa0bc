#include "spec/stack/link_ports.h"

#include "base/text.h"
#include "spec/stack/egress.h"
#include "spec/stack/gateways.h"
#include "spec/stack/links.h"
#include "spec/stack/ports.h"

/* For the caller to free, or NULL. */
static char *find_owner(const struct stack *stack, const struct link *link, unsigned number)
{
	scoped(service_ports) ports = { 0 };

	if (number == EGRESS_PORT && stack->egress.count > 0)
		return text_copy("the egress proxy");
	/* A child is given its gateways after it has been read, and must stay valid then. */
	if (number == GATEWAY_PORT && stack->gateways.count > 0 && !stack->parent)
		return text_copy("the proxy of the gateways");
	service_ports_of_stack(&ports, stack);
	list_each (port, &ports)
		if (port->number == number)
			return text_format("service '%s'", port->service->name);
	/* Of two links that ask for the same port, only the second is at fault. */
	list_each (other, &stack->links)
		if (other->port == number && (other < link || !link->port))
			return text_format("link '%s'", other->name);
	return NULL;
}

char *link_ports_find_clash(const struct stack *stack, const struct link *link, unsigned port)
{
	owned(char) owner = find_owner(stack, link, port);

	if (!owner)
		return NULL;
	return text_format("link '%s' needs port %u of this stack, which %s has; "
			   "give it a free one with {to: %s, port: PORT}",
			   link->name, port, owner, link->to);
}

/* Returns why the link cannot have its target's port, for the caller to free; or NULL. */
static char *take_port(const struct stack *draft, struct link *link, const struct pairs *known)
{
	const char *text = pairs_get(known, link->to);
	uint64_t port = 0;

	if (!text || !text_to_number(text, UINT16_MAX, &port))
		return text_format("link '%s' leads to '%s', which allows no link", link->name,
				   link->to);

	char *clash = link_ports_find_clash(draft, link, (unsigned)port);

	if (!clash)
		link->port = (unsigned)port;
	return clash;
}

void link_ports_complete(struct stack *draft, const struct pairs *known, struct cuts *cuts)
{
	scoped(strings) refused = { 0 };

	list_each (link, &draft->links) {
		owned(char) why = link->port ? NULL : take_port(draft, link, known);
		owned(char) path = text_format("links.%s", link->name);

		if (!why)
			continue;
		cuts_add(cuts, path, "%s", why);
		strings_add(&refused, link->name);
	}
	list_each (name, &refused)
		links_drop(draft, *name);
}
