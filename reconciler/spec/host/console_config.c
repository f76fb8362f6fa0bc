#include "spec/host/console_config.h"

#include "spec/fields/forms.h"
#include "spec/host/forge_config.h"

static const struct type type_plain = { &form_text };
static const struct type type_logins = { &form_set };

static const struct field oauth_fields[] = {
	{ "client_id", &type_plain, offsetof(struct oauth_config, client_id), 0,
	  "The application's client ID." },
	{ "secret_file", &type_host_path, offsetof(struct oauth_config, secret_file), 0,
	  "The file with its client secret." },
	{ 0 },
};

static const struct type type_oauth = { &form_object, .fields = oauth_fields };

#define AT(member) offsetof(struct console_config, member)

static const struct field fields[] = {
	{ "url", &type_plain, AT(url), 0,
	  "Where browsers reach the console. The default follows from listen." },
	{ "oauth", &type_oauth, AT(oauth), 0, "The forge's OAuth application, for signing in." },
	{ "admins", &type_logins, AT(admins), 0, "The logins of those who administer this host." },
	{ 0 },
};

const struct type type_console_config = { &form_object, .fields = fields };
