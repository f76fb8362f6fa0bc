#include "spec/host/front_config.h"

#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/host/forge_config.h"
#include "spec/host/url_pattern.h"
#include "spec/stack/domains.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

char *front_address_ip(const char *address)
{
	size_t length = (size_t)(strrchr(address, ':') - address);

	return *address == '[' ? text_slice(address + 1, length - 2) : text_slice(address, length);
}

unsigned front_address_port(const char *address)
{
	return (unsigned)strtoul(strrchr(address, ':') + 1, NULL, 10);
}

static int refine_address(char **address, struct error *err)
{
	owned(char) whole = text_format("%s%s", **address == ':' ? "0.0.0.0" : "", *address);

	if (type_listen.refine(&whole, err) == 0)
		return 0;
	error_set(err, FAULT_INPUT, "'%.60s' is neither :PORT nor ADDRESS:PORT", *address);
	return error_hint(err, "for example \":443\", 192.0.2.7:443 or \"[2001:db8::7]:443\"");
}

static int refine_email(char **email, struct error *err)
{
	const char *at = *email + strspn(*email, ALPHANUMERIC ".+-_='");

	if (at > *email && at[0] == '@' && at[1] && !at[1 + strspn(at + 1, ALPHANUMERIC ".-")])
		return 0;
	return error_set(err, FAULT_INPUT, "'%.60s' is not a plain email address", *email);
}

/* The text is not quoted back: a URL may hold a password. */
static int refine_acme(char **url, struct error *err)
{
	const char *rest = text_after(*url, "https://");

	if (rest && strspn(rest, ALPHANUMERIC "[") > 0 &&
	    !rest[strspn(rest, ALPHANUMERIC ".-:[]/_~%")])
		return 0;
	error_set(err, FAULT_INPUT,
		  "it must be https://, a host name, and at most a port and a plain path");
	return error_hint(err, "for example " FRONT_DEFAULT_ACME);
}

static const char *const tls_names[] = {
	[FRONT_TLS_ACME] = "acme",
	[FRONT_TLS_INTERNAL] = "internal",
	NULL,
};

static const struct type type_issuer = { &form_choice, .names = tls_names };
static const struct type type_address = { &form_text, .refine = refine_address };
static const struct type type_email = { &form_text, .refine = refine_email };
static const struct type type_acme = { &form_text, .refine = refine_acme };

#define AT(member) offsetof(struct front_config, member)

static const struct field fields[] = {
	{ "http", &type_address, AT(http), 0, "Where it takes plain HTTP. The default is :80." },
	{ "https", &type_address, AT(https), 0, "Where it takes HTTPS. The default is :443." },
	{ "email", &type_email, AT(email), 0, "The contact of the ACME account." },
	{ "tls", &type_issuer, AT(tls), 0,
	  "Who issues certificates: acme, the default, or internal, an authority of its own." },
	{ "acme", &type_acme, AT(acme), 0,
	  "The URL of the ACME directory. The default is Let's Encrypt's." },
	{ "acme_ca_file", &type_host_path, AT(acme_ca_file), 0,
	  "The certificate to trust for that URL, if the machine does not." },
	{ "wildcard", &type_tls, AT(wildcard), 0,
	  "A certificate that covers the names of the url pattern, so that ACME need not." },
	{ 0 },
};

static void finish_front(const struct field_context *context, const struct yaml_node *node,
			 void *object)
{
	struct front_config *front = object;
	const struct yaml_node *wildcard = yaml_node_get(node, "wildcard");

	front->on = true;
	if (!front->http)
		front->http = text_copy(":80");
	if (!front->https)
		front->https = text_copy(":443");
	if (context->partial)
		return;
	if (front_address_port(front->http) == front_address_port(front->https))
		report_at(context->report, context->at, "'http' and 'https' need different ports");
	if (front->tls == FRONT_TLS_INTERNAL && (front->acme || front->acme_ca_file))
		report_at(context->report, context->at, "'%s' has no use with 'tls: internal'",
			  front->acme ? "acme" : "acme_ca_file");
	if (wildcard && (!front->wildcard.cert_file || !front->wildcard.key_file))
		report_at(context->report, wildcard->at,
			  "'wildcard' needs both 'cert_file' and 'key_file'");
}

const struct type type_front_config = { &form_object, .fields = fields, .finish = finish_front };

/* Why the front cannot serve the pattern, or NULL. */
static const char *fault_of(const struct front_config *front, const char *pattern,
			    const char *console_name)
{
	owned(char) wildcard = url_pattern_wildcard(pattern);
	const char *rest = text_after(pattern, "https://");

	if (!rest)
		return "must start with https://";
	if (strchr(rest, '/'))
		return "cannot have a path";
	if (strpbrk(rest + strcspn(rest, ":"), "{}") || url_pattern_is_ambiguous(pattern))
		return "needs '--' or '.' between {service} and {stack} in its host name, or two "
		       "stacks could get one name";
	if (console_name && domain_fits_url(console_name, pattern))
		return "must not be able to give a stack the name of 'console.url'";
	if (front->wildcard.cert_file && !wildcard)
		return "needs {service} and {stack} before its first dot, or no wildcard "
		       "certificate covers it";
	return NULL;
}

void front_config_check(const struct front_config *front, const char *pattern,
			const char *console_name, const struct yaml_node *root,
			struct report *report)
{
	const char *fault = front->on && pattern ? fault_of(front, pattern, console_name) : NULL;

	if (fault) {
		report_at(report, yaml_node_get(root, "url")->at, "with 'front', 'url' %s", fault);
		report_hint(report, "for example \"" URL_PATTERN_EXAMPLE "\"");
	}
	if (front->wildcard.cert_file && !pattern)
		report_at(report, yaml_node_get(root, "front")->at,
			  "'wildcard' is for the names of 'url', which is not set");
}
