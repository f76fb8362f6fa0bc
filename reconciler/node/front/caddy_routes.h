/*
 * What Caddy does with a request. The routes name no stack: they look each host name up in the
 * files of model/site_file.h, and so stay the same while stacks come and go.
 */
#pragma once

#include "spec/host/config.h"

/* On the HTTP port: answers 200 if the name in `?domain=` may get a certificate. */
#define CADDY_ASK_PATH "/.paddock/ask"

json_t *caddy_https_routes(const struct config *config);
/* `own_ip` is the address at which Caddy asks itself. */
json_t *caddy_http_routes(const struct config *config, const char *own_ip);
/* For a request that one of the others has failed on. */
json_t *caddy_error_routes(void);
