/* The secret that webhooks are signed with. */
#pragma once

#include "identity/hmac.h"
#include "spec/host/config.h"

/* NULL if the host's file names none. */
const char *webhook_secret_file(const struct config *config);

/*
 * Starts the HMAC of one delivery. The secret is read each time, so that it can be
 * replaced without a restart. The error is fit for a stranger to read.
 */
int webhook_start_hmac(const struct config *config, struct hmac **out, struct error *err);
