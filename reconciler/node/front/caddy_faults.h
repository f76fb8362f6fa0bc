/* Why Caddy cannot run, with what to do about it. Nothing here changes anything. */
#pragma once

#include "node/systemd/host.h"

/* Fails unless Caddy is installed. */
int caddy_require_program(struct error *err);
/* Fails unless both of the front's addresses are free. Call it only while Caddy is down. */
int caddy_require_addresses(const char *http, const char *https, struct error *err);
/* Fills the error for a unit that does not come up, with the last line that it logged. Returns -1.
 */
int caddy_explain_failure(const struct host *host, struct error *err);
/* The command that shows Caddy's log, for the caller to free. */
char *caddy_log_command(const struct host *host);
