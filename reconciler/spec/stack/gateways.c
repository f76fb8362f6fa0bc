#include "spec/stack/gateways.h"

#include <string.h>

#include "base/text.h"
#include "net/head.h"
#include "spec/fields/forms.h"
#include "spec/stack/env.h"
#include "spec/stack/gateway_url.h"
#include "spec/stack/ports.h"
#include "spec/stack/positions.h"
#include "spec/stack/secret_line.h"
#include "spec/stack/secrets.h"

#define PORT_CLASH "service '%s' listens on port %u, which the gateways have"

enum { GATEWAYS_MAX = 20, TEXT_LENGTH_MAX = 128, VALUE_LENGTH_MAX = 8192 };
enum { REQUESTS_MAX = 1000000000 };

static bool is_printable(const char *text)
{
	for (const char *at = text; *at; at++)
		if (*at < ' ' || *at > '~')
			return false;
	return true;
}

/* Neither this nor the prefix is quoted back, since either may hold the key by mistake. */
static int refine_header(char **name, struct error *err)
{
	static const char *const reserved[] = {
		"accept-encoding", "connection", "content-length",    "expect",	 "host",
		"keep-alive",	   "te",	 "transfer-encoding", "upgrade",
	};

	if (!head_is_token(*name) || strlen(*name) > TEXT_LENGTH_MAX) {
		error_set(err, FAULT_INPUT, "it is not the name of a header");
		return error_hint(err, "write it like x-api-key, and put a word such as "
				       "\"Bearer \" into 'prefix'");
	}
	text_lower(*name);
	if (text_index(*name, reserved, ARRAY_SIZE(reserved)) >= 0)
		return error_set(err, FAULT_INPUT, "'%s' cannot carry a secret", *name);
	return 0;
}

static int refine_prefix(char **prefix, struct error *err)
{
	if (is_printable(*prefix) && strlen(*prefix) <= TEXT_LENGTH_MAX)
		return 0;
	return error_set(err, FAULT_INPUT, "it must be at most %d printable ASCII characters",
			 TEXT_LENGTH_MAX);
}

static int refine_secret(char **name, struct error *err)
{
	if (secret_check_name(*name, err) == 0)
		return 0;
	error_set(err, FAULT_INPUT, "it is not the name of a secret");
	return error_hint(err,
			  "write a name such as LLM_KEY; 'paddock secret set' gives it a value");
}

static int refine_line(char **text, struct error *err)
{
	scoped(secret_line) line = { 0 };

	return secret_line_parse(*text, &line, err);
}

static void finish_gateway(const struct field_context *context, const struct yaml_node *node,
			   void *object UNUSED)
{
	static const char *const needed[] = { "url", "header", "secret" };

	for (size_t i = 0; i < ARRAY_SIZE(needed) && !context->partial; i++)
		if (!yaml_node_get(node, needed[i]))
			report_at(context->report, context->at, "%s needs '%s'", context->name,
				  needed[i]);
}

static const struct type type_url = { &form_text, .refine = gateway_url_refine,
				      .pattern = "^https?://[^?#]+$" };
static const struct type type_header = { &form_text, .refine = refine_header };
static const struct type type_prefix = { &form_text, .refine = refine_prefix };
static const struct type type_secret_name = { &form_text, .refine = refine_secret };
static const struct type type_line = { &form_text, .refine = refine_line,
				       .pattern = SECRET_LINE_PATTERN };
static const struct type type_requests = { &form_number, .min = 1, .max = REQUESTS_MAX };

#define AT(member) offsetof(struct gateway, member)

static const struct field fields[] = {
	{ "url", &type_url, AT(url), 0, "Where it leads. Every request stays at or below this." },
	{ "header", &type_header, AT(header), 0, "The name of the header that gets the secret." },
	{ "prefix", &type_prefix, AT(prefix), 0, "What precedes the secret, such as \"Bearer \"." },
	{ "secret", &type_secret_name, AT(secret), 0,
	  "The name of the secret. Without 'age', its value is a file on the host." },
	{ "age", &type_line, AT(ciphertext), 0,
	  "The secret's value, as a line from 'paddock secret encrypt'." },
	{ "max_requests", &type_requests, AT(max_requests), 0,
	  "How many requests each stack may make in its life. The default is no limit." },
	{ 0 },
};

static const struct type type_gateway = { &form_object, .fields = fields, .finish = finish_gateway,
					  .overlay = OVERLAY_KEYS };

const struct type type_gateways = {
	&form_named,	     .overlay = OVERLAY_KEYS, .noun = "gateway",
	.max = GATEWAYS_MAX, .item = &type_gateway,   .item_size = sizeof(struct gateway),
};

const struct gateway *gateways_find(const struct gateways *gateways, const char *name)
{
	list_each (gateway, gateways)
		if (text_equal(gateway->name, name))
			return gateway;
	return NULL;
}

void gateways_add(struct gateways *gateways, const struct gateway *gateway)
{
	*list_add(gateways) = (struct gateway){
		.name = text_copy(gateway->name),
		.url = text_copy(gateway->url),
		.header = text_copy(gateway->header),
		.prefix = text_copy(gateway->prefix),
		.secret = text_copy(gateway->secret),
		.ciphertext = text_copy(gateway->ciphertext),
		.max_requests = gateway->max_requests,
	};
}

void gateways_release(struct gateways *gateways)
{
	type_release(&type_gateways, gateways);
	*gateways = (struct gateways){ 0 };
}

bool gateway_is_within(const struct gateway *gateway, const struct gateway *allowed)
{
	if (!allowed || !text_equal(gateway->url, allowed->url) ||
	    !text_equal(gateway->header, allowed->header) ||
	    !text_equal(gateway->prefix, allowed->prefix) ||
	    !text_equal(gateway->secret, allowed->secret) ||
	    !text_equal(gateway->ciphertext, allowed->ciphertext))
		return false;
	return !allowed->max_requests ||
	       (gateway->max_requests && gateway->max_requests <= allowed->max_requests);
}

void gateways_list_gained(const char *prefix, const struct gateways *before,
			  const struct gateways *after, struct strings *into)
{
	list_each (gateway, after) {
		owned(char) budget = gateway->max_requests ?
					     text_format("up to %u", gateway->max_requests) :
					     text_copy("any number of");

		if (!gateway_is_within(gateway, gateways_find(before, gateway->name)))
			strings_addf(into, "%sgateway %s to %s with secret %s, for %s requests",
				     prefix, gateway->name, gateway->url, gateway->secret, budget);
	}
}

char *gateway_destination(const struct gateway *gateway)
{
	return gateway_url_destination(gateway->url);
}

char *gateway_address(const struct gateway *gateway)
{
	return text_format("http://127.0.0.1:%d/%s", GATEWAY_PORT, gateway->name);
}

/* A server would trim spaces at either end, and an echo of the rest would not be masked. */
int gateway_check_value(const char *value, struct error *err)
{
	if (*value && *value != ' ' && !text_ends_with(value, " ") && is_printable(value) &&
	    strlen(value) <= VALUE_LENGTH_MAX)
		return 0;
	return error_set(err, FAULT_INPUT,
			 "a gateway's secret must be one line of 1 to %d printable ASCII "
			 "characters, with no space at either end",
			 VALUE_LENGTH_MAX);
}

static bool find_port_clash(const struct stack *stack, struct service_port *found)
{
	scoped(service_ports) ports = { 0 };

	service_ports_of_stack(&ports, stack);
	list_each (port, &ports) {
		if (port->number == GATEWAY_PORT) {
			*found = *port;
			return true;
		}
	}
	return false;
}

/* Whoever reached such a service, also through its published port, would reach the gateways. */
static bool cut_for_port_clash(const struct stack *draft, struct cuts *cuts)
{
	struct service_port port;

	if (!find_port_clash(draft, &port))
		return false;

	owned(char) path = text_format("services.%s", port.service->name);

	cuts_add(cuts, path, PORT_CLASH "; this stack can have none until that changes",
		 port.service->name, port.number);
	return true;
}

void gateways_assign(struct stack *draft, const struct gateways *allowed, struct cuts *cuts)
{
	list_each (asked, &draft->gateways) {
		const struct gateway *given = gateways_find(allowed, asked->name);
		owned(char) path = text_format("gateways.%s", asked->name);

		if (gateway_is_within(asked, given) && asked->max_requests == given->max_requests)
			continue;
		cuts_add(cuts, path,
			 "'%s' does not apply: this stack has only the gateways of its parent's "
			 "'children.gateways' on the main branch",
			 path);
	}
	gateways_release(&draft->gateways);
	if (allowed->count > 0 && cut_for_port_clash(draft, cuts))
		return;
	list_each (gateway, allowed)
		gateways_add(&draft->gateways, gateway);
}

static void refuse_exposure(struct report *report, const struct yaml_node *owner,
			    const struct gateway *gateway, const char *key)
{
	report_at(report, yaml_node_key_position(yaml_node_get(owner, "gateways"), gateway->name),
		  "gateway '%s' keeps secret '%s' out of the sandbox, but '%s' lets it in",
		  gateway->name, gateway->secret, key);
	report_hint(report, "take it out of '%s', which a gateway does not need", key);
}

static void check_port(struct report *report, const struct yaml_node *root,
		       const struct stack *stack)
{
	struct service_port port;

	if (find_port_clash(stack, &port))
		report_at(report, service_port_position(root, &port, "port"), PORT_CLASH,
			  port.service->name, port.number);
}

void gateways_check(struct report *report, const struct yaml_node *root, const struct stack *stack)
{
	/* A child is given its gateways after it has been read, and must stay valid then. */
	if (stack->parent)
		return;
	list_each (gateway, &stack->gateways) {
		const struct secret *secret = stack_secret(stack, gateway->secret);

		if (secret && secret_is_granted(secret))
			refuse_exposure(report, root, gateway, "secrets");
	}
	list_each (gateway, &stack->children.gateways)
		if (gateway->secret && strings_contain(&stack->children.secrets, gateway->secret))
			refuse_exposure(report, yaml_node_get(root, "children"), gateway,
					"children.secrets");
	if (stack->gateways.count > 0 || stack->children.gateways.count > 0)
		check_port(report, root, stack);
}

static void remove_variables(const struct gateways *gateways, struct pairs *variables)
{
	list_each (gateway, gateways) {
		owned(char) name = env_gateway_variable(gateway->name);

		pairs_remove(variables, name);
	}
}

void gateways_check_references(struct report *report, const struct yaml_node *root,
			       const struct stack *stack)
{
	scoped(pairs) unknown = { 0 };

	env_list_gateway_references(stack, &unknown);
	remove_variables(&stack->gateways, &unknown);
	remove_variables(&stack->children.gateways, &unknown);
	list_each (variable, &unknown)
		report_at(report, yaml_node_key_position(root, "gateways"),
			  "a variable uses '${%s}', but there is no such gateway", variable->key);
}
