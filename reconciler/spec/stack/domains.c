#include "spec/stack/domains.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/stack/positions.h"
#include "spec/yaml/limits.h"

#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

enum { LABEL_LENGTH_MAX = 63, DOMAIN_LENGTH_MAX = 253 };

static bool is_ascii(const char *text)
{
	for (; *text; text++)
		if (!isascii((unsigned char)*text))
			return false;
	return true;
}

static bool is_address(const char *name)
{
	return *name == '[' || strchr(name, ':') != strrchr(name, ':') ||
	       (isdigit((unsigned char)*name) && !name[strspn(name, "0123456789.")]);
}

static bool has_valid_labels(const char *name)
{
	for (const char *label = name;;) {
		size_t length = strspn(label, LABEL_CHARACTERS);

		if (length == 0 || length > LABEL_LENGTH_MAX || label[0] == '-' ||
		    label[length - 1] == '-')
			return false;
		if (label[length] != '.')
			return !label[length];
		label += length + 1;
	}
}

/* What to write instead of a name in lower case, or NULL if it is a domain. */
static const char *correction_of(const char *name)
{
	const char *last_dot = strrchr(name, '.');

	if (!is_ascii(name))
		return "write its ASCII form, with xn--, which 'idn2 NAME' prints";
	if (strchr(name, '*'))
		return "a wildcard is not served; list each name";
	if (strpbrk(name, ", "))
		return "write several as a list: [example.com, www.example.com]";
	if (is_address(name))
		return "write a name that DNS resolves to this host, not an IP address";
	if (strchr(name, ':'))
		return "leave the port out; the host's 'front' sets it";
	if (text_ends_with(name, "."))
		return "leave the last dot out";
	if (!has_valid_labels(name) || strlen(name) > DOMAIN_LENGTH_MAX)
		return "it takes up to 253 characters, in parts of 1 to 63 letters, digits and "
		       "inner '-' with dots between them";
	/* A browser reads a name that ends in a number as an address. */
	if (!last_dot || !islower((unsigned char)last_dot[1]))
		return "write the whole name, such as shop.example.com";
	return NULL;
}

static int refine_domain(char **name, struct error *err)
{
	/* The text is not quoted back: a URL may hold a password. */
	if (strpbrk(*name, "/@")) {
		error_set(err, FAULT_INPUT, "a URL is not a domain");
		return error_hint(err, "write only the host name, such as shop.example.com");
	}

	owned(char) written = text_one_line(*name);

	text_lower(*name);

	const char *correction = correction_of(*name);

	if (!correction)
		return 0;
	error_set(err, FAULT_INPUT, "'%.80s' is not a valid domain", written);
	return error_hint(err, "%s", correction);
}

const struct type type_domains = { &form_set, .refine = refine_domain,
				   .pattern = "^([A-Za-z0-9-]+\\.)+[A-Za-z][A-Za-z0-9-]*$" };

/* What the stack is, if that rules domains out; or NULL. */
static const char *kind_without_domains(const struct stack *stack)
{
	if (stack->parent)
		return "a child";
	if (stack->slices)
		return "a stack with 'slices'";
	return stack->ttl_s ? "a stack with 'ttl'" : NULL;
}

static void check_service(const struct field_context *context, const struct yaml_node *root,
			  const struct stack *stack, const struct service *service)
{
	struct position at = service_key_position(root, service, "domains");
	struct report *report = context->report;

	if (kind_without_domains(stack)) {
		report_at(report, at, "%s cannot have 'domains'", kind_without_domains(stack));
		report_hint(report, "it gets its names from the host's 'url'");
	} else if (context->partial) {
		return;
	} else if (service->type != SERVICE_WEB && service->type != SERVICE_STATIC) {
		report_at(report, at, "service '%s' has type %s, which takes no 'domains'",
			  service->name, service_type_name(service->type));
		report_hint(report, "only a web or static service can have them");
	} else if (!service->publish.on) {
		report_at(report, at, "service '%s' has 'domains', but is not published",
			  service->name);
		report_hint(report, "remove either 'domains' or 'publish: false'");
	}
}

static void check_unique(struct report *report, const struct yaml_node *root,
			 const struct stack *stack, const struct service *service)
{
	list_each (domain, &service->domains) {
		const struct service *first = domain_service(stack, *domain);

		if (first != service)
			report_at(report, domain_position(root, service, *domain),
				  "services '%s' and '%s' both have domain '%s'", first->name,
				  service->name, *domain);
	}
}

void domains_check(const struct field_context *context, const struct yaml_node *root,
		   const struct stack *stack)
{
	size_t count = 0;

	list_each (service, &stack->services) {
		if (service->domains.count == 0)
			continue;
		count += service->domains.count;
		if (count > LIMIT_DOMAINS) {
			report_at(context->report, service_key_position(root, service, "domains"),
				  "the stack passes the limit of %d domains", LIMIT_DOMAINS);
			return;
		}
		check_service(context, root, stack, service);
		check_unique(context->report, root, stack, service);
	}
}

const struct service *domain_service(const struct stack *stack, const char *domain)
{
	list_each (service, &stack->services)
		if (strings_contain(&service->domains, domain))
			return service;
	return NULL;
}

struct position domain_position(const struct yaml_node *root, const struct service *service,
				const char *domain)
{
	const struct yaml_node *own = yaml_node_get(yaml_node_get(root, "services"), service->name);
	const struct yaml_node *written = yaml_node_get(own, "domains");

	if (written)
		list_each (item, &written->list)
			if ((*item)->text && strcasecmp((*item)->text, domain) == 0)
				return (*item)->at;
	return service_key_position(root, service, "domains");
}

/* `pattern` is the rest of a host name, in which each pair of braces stands for a name. */
static bool fits_pattern(const char *name, const char *pattern)
{
	for (; *pattern != '{'; pattern++, name++) {
		if (!*pattern || *pattern == ':' || *pattern == '/')
			return !*name;
		if (tolower((unsigned char)*pattern) != *name)
			return false;
	}
	if (!islower((unsigned char)*name))
		return false;
	for (size_t length = strcspn(name, "."); length > 0; length--)
		if (fits_pattern(name + length, strchr(pattern, '}') + 1))
			return true;
	return false;
}

bool domain_fits_url(const char *domain, const char *pattern)
{
	return fits_pattern(domain, strstr(pattern, "://") + strlen("://"));
}

void domains_drop(struct stack *draft)
{
	list_each (service, &draft->services)
		strings_release(&service->domains);
}
