/*
 * The secrets that come with a request. Its spec has only their names, with the kind "request".
 * The values are in one file below LAYOUT_REQUEST_SECRETS, which is named by the request's id and
 * which only root can read.
 */
#pragma once

#include "model/release.h"

/* Reads the member `secrets` of an API call, which may be NULL. No error quotes a value. */
int request_secrets_from_json(const json_t *json, struct pairs *values, struct error *err);
/* An array of only their names. */
json_t *request_secrets_names(const struct pairs *values);

/* Returns once they are durable. It writes nothing if there are none. */
int request_secrets_save(const char *data_dir, const char *id, const struct pairs *values,
			 struct error *err);
/* Adds the value of each of the release's secrets that came with its request. */
int request_secrets_load(const char *data_dir, const struct release *release, struct pairs *values,
			 struct error *err);
/* Deletes the files of all requests but those whose ids are keys of `needed`. It logs failures. */
void request_secrets_prune(const char *data_dir, const struct pairs *needed);
