/* The key `console` of the host's file. */
#pragma once

#include "base/strings.h"

struct type;

/* The OAuth application that was registered on the host's forge. */
struct oauth_config {
	char *client_id; /* NULL if there is none */
	char *secret_file;
	char *url; /* where browsers reach the forge; NULL if that follows from its API's */
};

struct console_config {
	char *url; /* a scheme, a host and at most a port; or NULL. See config_console_url(). */
	struct oauth_config oauth;
	struct strings admins; /* logins on the forge */
};

extern const struct type type_console_config; /* struct console_config */

/* The console's URL on a host that names none, for the caller to free. NULL if none follows. */
char *console_default_url(const char *listen, bool has_tls);
/* Whether what a browser sends there stays off the network, or is encrypted. */
bool console_url_is_private(const char *url);
/* Whether the text can be a person's login on a forge. Takes NULL. */
bool is_login(const char *text);
