/*
 * Reads the members of a JSON object that a caller of the API has sent. Unlike json_get_text() and
 * its kin, these refuse a member of the wrong type, with FAULT_USAGE. Null counts as absent.
 */
#pragma once

#include "base/json.h"

bool json_is_given(const json_t *object, const char *key);

/* The text lasts as long as the object. */
int json_need_text(const json_t *object, const char *key, const char **text, struct error *err);

/* These leave their result unchanged if the member is absent. */
int json_allow_text(const json_t *object, const char *key, const char **text, struct error *err);
int json_allow_flag(const json_t *object, const char *key, bool *flag, struct error *err);
int json_allow_strings(const json_t *object, const char *key, struct strings *into,
		       struct error *err);
