/*
 * The host's keys for encrypted secrets. Each is a stock identity file of age, for root alone, at
 * keys/age/RECIPIENT.key in the data directory. All of them decrypt. The audit trail says which is
 * the current one; see routes/handlers/secret_keys.c.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"

/* The caller frees the path. */
char *host_key_path(const char *data_dir, const char *recipient);
/* Adds the recipient of each key, sorted. */
int host_keys_list(const char *data_dir, struct strings *recipients, struct error *err);

/* For a worker, since it runs a program. Gives {recipient, identity} of a key that is in no file.
 */
int host_key_generate_handle(const json_t *arguments, json_t **result, struct error *err);
/* Writes the key's file, durably. */
int host_key_store(const char *data_dir, const char *recipient, const char *identity,
		   struct error *err);
int host_key_remove(const char *data_dir, const char *recipient, struct error *err);
/* Reads the first key that the host has of those recipients. FAULT_INPUT if it has none. */
int host_key_read(const char *data_dir, const struct strings *recipients, struct buffer *identity,
		  struct error *err);
