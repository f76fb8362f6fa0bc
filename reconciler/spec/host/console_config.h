/* The key `console` of the host's file. */
#pragma once

#include "base/strings.h"

struct type;

/* The OAuth application that was registered on the host's forge. */
struct oauth_config {
	char *client_id; /* NULL if there is none */
	char *secret_file;
};

struct console_config {
	char *url; /* a scheme, a host and at most a port; or NULL. See config_console_url(). */
	struct oauth_config oauth;
	struct strings admins; /* logins on the forge */
};

extern const struct type type_console_config; /* struct console_config */
