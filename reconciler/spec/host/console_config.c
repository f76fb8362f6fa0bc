#include "spec/host/console_config.h"

#include <string.h>

#include "base/text.h"
#include "spec/fields/forms.h"
#include "spec/host/forge_config.h"

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

enum { LOGIN_MAX = 100 };

bool is_login(const char *text)
{
	size_t length = text ? strspn(text, ALPHANUMERIC "-._") : 0;

	return length > 0 && length <= LOGIN_MAX && !text[length] && *text != '.';
}

char *console_default_url(const char *listen, bool has_tls)
{
	if (!listen || text_after(listen, "0.0.0.0:") || text_after(listen, "[::]:"))
		return NULL;
	return text_format("%s://%s", has_tls ? "https" : "http", listen);
}

bool console_url_is_private(const char *url)
{
	const char *plain = text_after(url, "http://");

	return !plain || authority_is_loopback(plain);
}

/* A host's name or address, and at most a port. */
static bool is_authority(const char *text)
{
	bool is_bracketed = *text == '[';
	size_t length = is_bracketed ? strspn(text + 1, "0123456789abcdefABCDEF:.") :
				       strspn(text, ALPHANUMERIC "-.");
	const char *rest = is_bracketed ? text_after(text + 1 + length, "]") : text + length;
	uint64_t port = 0;

	if (length == 0 || !rest)
		return false;
	return !*rest || (*rest == ':' && text_to_number(rest + 1, UINT16_MAX, &port) && port > 0);
}

/* Writes it as a browser writes an origin. It is not quoted back: a URL may hold a password. */
static int refine_console_url(char **url, struct error *err)
{
	text_lower(*url);
	if (text_ends_with(*url, "/"))
		*strrchr(*url, '/') = '\0';

	const char *plain = text_after(*url, "http://");
	const char *authority = plain ? plain : text_after(*url, "https://");

	if (!authority || !is_authority(authority)) {
		error_set(err, FAULT_INPUT, "it must be https:// and a host, with at most a port");
		return error_hint(err, "for example https://paddock.example.com");
	}
	if (!console_url_is_private(*url)) {
		error_set(err, FAULT_INPUT,
			  "plain http would show people's sessions to the network");
		return error_hint(err, "give an https URL; http is only for loopback");
	}
	if (text_ends_with(*url, plain ? ":80" : ":443"))
		*strrchr(*url, ':') = '\0';
	return 0;
}

/* Gitea may be served below a path. */
static int refine_forge_url(char **url, struct error *err)
{
	while (text_ends_with(*url, "/"))
		*strrchr(*url, '/') = '\0';

	const char *plain = text_after(*url, "http://");
	const char *rest = plain ? plain : text_after(*url, "https://");
	owned(char) authority = rest ? text_slice(rest, strcspn(rest, "/")) : NULL;

	if (rest && is_authority(authority) && !rest[strspn(rest, ALPHANUMERIC "-._~:/[]%")] &&
	    (!plain || authority_is_loopback(authority)))
		return 0;
	return error_set(err, FAULT_INPUT, "it must be an https URL without credentials or query");
}

static int refine_client_id(char **id, struct error *err)
{
	if (**id && !(*id)[strspn(*id, ALPHANUMERIC "-._")])
		return 0;
	return error_set(err, FAULT_INPUT, "this is not a client ID");
}

static int refine_login(char **login, struct error *err)
{
	if (is_login(*login))
		return 0;
	error_set(err, FAULT_INPUT, "'%.60s' is not a login", *login);
	return error_hint(err, "write the user's name on the forge, without '@'");
}

static void finish_oauth(const struct field_context *context, const struct yaml_node *node,
			 void *object UNUSED)
{
	if (!context->partial &&
	    (!yaml_node_get(node, "client_id") || !yaml_node_get(node, "secret_file")))
		report_at(context->report, context->at, "%s needs 'client_id' and 'secret_file'",
			  context->name);
}

static const struct type type_console_url = { &form_text, .refine = refine_console_url };
static const struct type type_forge_url = { &form_text, .refine = refine_forge_url };
static const struct type type_client_id = { &form_text, .refine = refine_client_id };
static const struct type type_logins = { &form_set, .refine = refine_login };

static const struct field oauth_fields[] = {
	{ "client_id", &type_client_id, offsetof(struct oauth_config, client_id), 0,
	  "The application's client ID." },
	{ "secret_file", &type_host_path, offsetof(struct oauth_config, secret_file), 0,
	  "The file with its client secret." },
	{ "url", &type_forge_url, offsetof(struct oauth_config, url), 0,
	  "Where browsers reach the forge. The default follows from its API's URL." },
	{ 0 },
};

static const struct type type_oauth = { &form_object, .fields = oauth_fields,
					.finish = finish_oauth };

#define AT(member) offsetof(struct console_config, member)

static const struct field fields[] = {
	{ "url", &type_console_url, AT(url), 0,
	  "Where browsers reach the console. The default follows from listen." },
	{ "oauth", &type_oauth, AT(oauth), 0, "The forge's OAuth application, for signing in." },
	{ "admins", &type_logins, AT(admins), 0, "The logins of those who administer this host." },
	{ 0 },
};

const struct type type_console_config = { &form_object, .fields = fields };
