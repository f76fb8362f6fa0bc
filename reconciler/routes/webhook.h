/* The secret that webhooks are signed with. */
#pragma once

#include "base/buffer.h"
#include "spec/host/config.h"

/* NULL if the host's file names none. */
const char *webhook_secret_file(const struct config *config);

/*
 * Call it for each delivery, so that the secret can be replaced without a restart.
 * The error is fit for a stranger to read.
 */
int webhook_read_secret(const struct config *config, struct buffer *secret, struct error *err);
