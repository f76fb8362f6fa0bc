/* What the key `console` needs of the rest of the host's file, and of the machine. */
#pragma once

#include "spec/host/config.h"

/* Refuses a `console` that cannot work. It reads the client secret. */
int console_check(const struct config *config, struct error *err);

/* As config_console_url(), but if there is none, the error says what to set. */
int console_require_url(const struct config *config, char **url, struct error *err);
/* Gives the caller the client secret. The file is read at each call. */
int console_read_secret(const struct oauth_config *oauth, char **secret, struct error *err);
