/*
 * Turns a request's `env` values into digests on their way into the audit trail, and back on
 * their way out. Each function changes the JSON form of a request or a record in place.
 *
 * Where the values are lost, the digests stay in their place, so that the stack can still be
 * shown, expire and be removed. Nothing may start in it then: see ledger_check_env().
 */
#pragma once

#include "base/json.h"
#include "ledger/env_store.h"

/* Also puts the request's values into the store. */
void env_conceal_request(struct env_store *store, json_t *request);
/* Call it after its request has been concealed or revealed. */
void env_conceal_record(const struct env_store *store, json_t *record);

/* An object of the `env` values in a request's document, by their places. */
json_t *env_values_of_document(const json_t *document);

/* Both return false for JSON that holds no digests, which they leave as it is. */
bool env_reveal_request(struct env_store *store, json_t *request);
bool env_reveal_record(struct env_store *store, json_t *record);
/* Gives a request with plain values a usable place in the store. False if it has no values. */
bool env_adopt_request(struct env_store *store, json_t *request);

/*
 * An action's summary, for the caller to free, without any digest that the concealed record does
 * not have. An error may quote a path that is named by an unsalted digest of the values.
 */
char *env_conceal_summary(const json_t *record, const char *summary);
