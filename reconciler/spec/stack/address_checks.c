#include "spec/stack/address_checks.h"

#include "base/text.h"
#include "spec/fields/name.h"
#include "spec/stack/egress.h"
#include "spec/stack/link_ports.h"
#include "spec/stack/links.h"
#include "spec/stack/positions.h"

enum { ALIASES_MAX = 20, ALLOWED_MAX = 50 };

struct checker {
	struct report *report;
	const struct yaml_node *root;
	const struct stack *stack;
	struct pairs owners; /* what has been claimed -> the service that claimed it first */
};

static void checker_release(struct checker *checker)
{
	pairs_release(&checker->owners);
}

/* Returns the service that has it already, or NULL. */
static const char *claim(struct checker *checker, const char *kind, const char *what,
			 const struct service *service)
{
	owned(char) key = text_format("%s %s", kind, what);
	const char *owner = pairs_get(&checker->owners, key);

	if (!owner)
		pairs_set(&checker->owners, key, service->name);
	return owner;
}

/* `verb` is what the service does on that port, such as "listen". Returns false after a clash. */
static bool claim_number(struct checker *checker, const struct service *service, const char *verb,
			 unsigned number, struct position at)
{
	owned(char) text = text_format("%u", number);
	const char *owner = number ? claim(checker, verb, text, service) : NULL;

	if (text_equal(owner, service->name))
		report_at(checker->report, at, "service '%s' cannot %s on port %u twice",
			  service->name, verb, number);
	else if (owner)
		report_at(checker->report, at, "services '%s' and '%s' both %s on port %u", owner,
			  service->name, verb, number);
	return !owner;
}

static void check_numbers(struct checker *checker, const struct service_port *port)
{
	struct position at = service_port_position(checker->root, port, "port");

	if (port->number == EGRESS_PORT && checker->stack->egress.count > 0)
		report_at(checker->report, at,
			  "service '%s' listens on port %u, which the egress proxy has",
			  port->service->name, port->number);
	if (!claim_number(checker, port->service, "listen", port->number, at))
		report_hint(checker->report, "the services of a stack share one network");
	claim_number(checker, port->service, "publish", port->publish.port,
		     service_port_position(checker->root, port, "publish"));
}

static void check_port_name(struct checker *checker, const struct service_port *port)
{
	const char *owner = stack_service(checker->stack, port->name) ?
				    port->name :
				    claim(checker, "port", port->name, port->service);
	struct position at = service_port_position(checker->root, port, "port");
	scoped(error) err = { 0 };

	if (owner) {
		report_at(
			checker->report, at,
			"port '%s' of service '%s' goes by '%s', a name that service '%s' has too",
			port->extra->name, port->service->name, port->name, owner);
		report_hint(checker->report, "give the port another name");
	} else if (name_check(port->name, &err) < 0) {
		report_at(checker->report, at,
			  "port '%s' of service '%s' goes by '%s', which is not a valid name",
			  port->extra->name, port->service->name, port->name);
		report_hint(checker->report, "%s", err.hint);
	}
}

/* Only `port` moves when several instances run side by side, so they would clash on the others. */
static const char *why_no_further_ports(const struct service *service)
{
	if (!service_keeps_running(service))
		return "runs only for a while";
	if (service->type == SERVICE_STATIC)
		return "has type static";
	if (service_overlaps(service))
		return "has 'deploy: overlap', under which two instances run at once";
	return service->replicas > 1 ? "has replicas" : NULL;
}

static void check_ports(struct checker *checker, const struct service *service)
{
	scoped(service_ports) ports = { 0 };

	if (service->ports.count > 0 && why_no_further_ports(service))
		report_at(checker->report, service_key_position(checker->root, service, "ports"),
			  "service '%s' cannot have 'ports', since it %s", service->name,
			  why_no_further_ports(service));
	service_ports_add(&ports, service);
	list_each (port, &ports) {
		check_numbers(checker, port);
		if (port->extra)
			check_port_name(checker, port);
	}
}

static void check_aliases(struct checker *checker, const struct service *service)
{
	struct position at = service_key_position(checker->root, service, "aliases");

	if (service->aliases.count > ALIASES_MAX) {
		report_at(checker->report, at, "service '%s' passes the limit of %d aliases",
			  service->name, ALIASES_MAX);
		return;
	}
	list_each (alias, &service->aliases) {
		const char *owner = stack_service(checker->stack, *alias) ?
					    *alias :
					    claim(checker, "alias", *alias, service);

		if (owner && !text_equal(owner, service->name))
			report_at(checker->report, at,
				  "alias '%s' of service '%s' is already a name of service '%s'",
				  *alias, service->name, owner);
	}
}

static void check_allow(const struct checker *checker, const struct service *service)
{
	const struct yaml_node *own = yaml_node_get(yaml_node_get(checker->root, "services"),
						    service->name);
	struct position at = service_key_position(checker->root, service, "allow");

	if (service->allow.count > ALLOWED_MAX)
		report_at(checker->report, at,
			  "service '%s' passes the limit of %d stacks in 'allow'", service->name,
			  ALLOWED_MAX);
	if (service->allow.count > 0 && !yaml_node_get(own, "port"))
		report_at(checker->report, at, "service '%s' has 'allow', but no 'port' to link to",
			  service->name);
}

static void check_link(const struct checker *checker, const struct link *link)
{
	owned(char) alias = text_format("alias %s", link->name);
	const char *owner = stack_service(checker->stack, link->name) ?
				    link->name :
				    pairs_get(&checker->owners, alias);
	owned(char) clash = link->port && link->to ?
				    link_ports_find_clash(checker->stack, link, link->port) :
				    NULL;
	struct position at = link_position(checker->root, link->name);

	if (owner)
		report_at(checker->report, at, "link '%s' has a name that service '%s' has too",
			  link->name, owner);
	if (clash)
		report_at(checker->report, at, "%s", clash);
}

static void check_children_links(const struct checker *checker)
{
	const struct stack *stack = checker->stack;

	list_each (entry, &stack->children.links) {
		if (links_find(&stack->links, *entry) ||
		    links_target_of_entry(&stack->links, *entry))
			continue;
		report_at(checker->report, children_key_position(checker->root, "links"),
			  "'children.links' lists '%s', which is no link of this stack", *entry);
		report_hint(checker->report,
			    "write the name of one of its 'links', or STACK/SERVICE");
	}
}

void address_checks_run(const struct field_context *context, const struct yaml_node *root,
			const struct stack *stack)
{
	scoped(checker) checker = { context->report, root, stack };

	list_each (service, &stack->services) {
		check_ports(&checker, service);
		check_aliases(&checker, service);
	}
	list_each (link, &stack->links)
		check_link(&checker, link);
	if (context->partial)
		return;
	list_each (service, &stack->services)
		check_allow(&checker, service);
	check_children_links(&checker);
}
