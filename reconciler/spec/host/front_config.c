#include "spec/host/front_config.h"

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/host/forge_config.h"

static const char *const tls_names[] = {
	[FRONT_TLS_ACME] = "acme",
	[FRONT_TLS_INTERNAL] = "internal",
	NULL,
};

static const struct type type_issuer = { &form_choice, .names = tls_names };
static const struct type type_plain = { &form_text };

#define AT(member) offsetof(struct front_config, member)

static const struct field fields[] = {
	{ "http", &type_plain, AT(http), 0, "Where it takes plain HTTP. The default is :80." },
	{ "https", &type_plain, AT(https), 0, "Where it takes HTTPS. The default is :443." },
	{ "email", &type_plain, AT(email), 0, "The contact of the ACME account." },
	{ "tls", &type_issuer, AT(tls), 0,
	  "Who issues certificates: acme, the default, or internal, an authority of its own." },
	{ "acme", &type_plain, AT(acme), 0,
	  "The URL of the ACME directory. The default is Let's Encrypt's." },
	{ "acme_ca_file", &type_host_path, AT(acme_ca_file), 0,
	  "The certificate to trust for that URL, if the machine does not." },
	{ "wildcard", &type_tls, AT(wildcard), 0,
	  "A certificate that covers the names of the url pattern, so that ACME need not." },
	{ 0 },
};

static void finish_front(const struct field_context *context UNUSED,
			 const struct yaml_node *node UNUSED, void *object)
{
	struct front_config *front = object;

	front->on = true;
	if (!front->http)
		front->http = text_copy(":80");
	if (!front->https)
		front->https = text_copy(":443");
}

const struct type type_front_config = { &form_object, .fields = fields, .finish = finish_front };
