/* The secrets that webhooks are signed with: the host's, and those of its `repos`. Any will do. */
#pragma once

#include "base/buffer.h"
#include "spec/host/config.h"

/* Fails if the host's file names a secret that cannot be read. */
int webhook_check_secrets(const struct config *config, struct error *err);

/*
 * Adds the secrets one after another, and the size of each to the array. One that cannot be read is
 * logged and left out. Call it for each delivery, so that a secret can be replaced without a
 * restart. The error is fit for a stranger to read.
 */
int webhook_read_secrets(const struct config *config, struct buffer *secrets, json_t *sizes,
			 struct error *err);
