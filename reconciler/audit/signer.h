/* Describes the public half of the key that signs a host's trail, for `paddock audit key`. */
#pragma once

#include "base/json.h"

/* Gives the caller {principal, key, allowed_signer}. */
int signer_describe(const char *data_dir, const char *host, json_t **out, struct error *err);
