/*
 * How releases travel from a reader to the reconciler. Only those that the reconciler lacks are
 * sent, so that taking in a reply costs what has changed:
 *
 *	{"digests": {NAME: DIGEST}, "changed": {NAME: release_to_json()}}
 *
 * The reconciler keeps `digests` with the releases, and sends it as `known` in its next request.
 */
#pragma once

#include "model/release.h"

/*
 * `known` may be NULL. `revision` is the commit that all of them were read from, and then a release
 * counts as known from another commit too. With NULL, each has a revision of its own.
 */
json_t *releases_encode(const struct map *releases, const char *revision, const json_t *known);

/*
 * Adds the releases, and gives their digests. `known` holds the releases whose digests were sent.
 * After a failure, the caller still frees what has been added.
 */
int releases_decode(const json_t *json, const char *revision, const struct map *known,
		    struct map *releases, json_t **digests, struct error *err);

/* Adds a reference to each release. */
void releases_extend(struct map *releases, const struct map *more);
