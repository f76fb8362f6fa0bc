/* Caddy's configuration, in its JSON form. It follows from the host's file alone. */
#pragma once

#include "spec/host/config.h"

/* For a host with a front. It lacks the wildcard certificate, which is read from its files later.
 */
json_t *caddy_config(const struct config *config);
/* Both are in PEM. */
void caddy_config_add_certificate(json_t *caddy, const char *chain, const char *key);
