/*
 * The `env` values of requests, which stay on this host while the trail has their digests.
 *
 * Each request that has values has one file, named by its id, that only root can read. A digest
 * covers a random salt that is only in that file, so that nobody can try guesses against it.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"

struct env_store;
/* The values of one request. */
struct env_values;

/* Reads every file. One that cannot be read is no error here: see env_values_check(). */
int env_store_open(const char *data_dir, struct env_store **out, struct error *err);
void env_store_free(struct env_store *store);
DEFINE_OWNED(env_store)

/* The values of the request with that id, or NULL if it has none. The id may be NULL. */
struct env_values *env_store_find(const struct env_store *store, const char *id);
/* The same for a request that is known to have some. If it has no file, they count as lost. */
struct env_values *env_store_require(struct env_store *store, const char *id);
/* The same for a request whose values are at hand. It begins a new set unless one is usable. */
struct env_values *env_store_begin(struct env_store *store, const char *id);

/* Durably writes what has changed of the requests whose ids are keys of `needed`. */
int env_store_save(struct env_store *store, const struct pairs *needed, struct error *err);
/* Removes all others. A file that cannot be removed is tried again at the next call. */
void env_store_prune(struct env_store *store, const struct pairs *needed);

/*
 * The digest of a text at a place such as "services.api.env.KEY", for the caller to free. Equal
 * texts at different places have different digests.
 */
char *env_values_digest(const struct env_values *values, const char *place, const char *text);
/* Remembers the text, and returns the same digest. */
char *env_values_add(struct env_values *values, const char *place, const char *text);
/* The text that has this digest at that place, or NULL. */
const char *env_values_get(const struct env_values *values, const char *place, const char *digest);

/* Notes that the file lacks a value that it must have. From then on it counts as lost. */
void env_values_reject(struct env_values *values);
bool env_values_are_lost(const struct env_values *values);
/* Fails if they are lost, and says why and what to do. Takes NULL. */
int env_values_check(const struct env_values *values, struct error *err);
