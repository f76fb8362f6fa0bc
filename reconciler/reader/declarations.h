/* The request that reads what a commit declares: the reader's side, and how its result is read. */
#pragma once

#include "model/desired.h"

/*
 * {commit, incumbents, recorded, known, ancestor, verdicts}
 * -> {actor, releases, parents, ..., follows, unchecked}
 * `incumbents` and `recorded` are those of struct source_query, and `known` is explained in
 * reader/releases.h. `follows` is false if there is an `ancestor` and the commit lacks it.
 * `verdicts` and `unchecked` make up a struct signature_checks; the first is null on a host without
 * `trust`.
 */
int reader_read_commit(const json_t *arguments, json_t **result, struct error *err);

/* For the reconciler. `known` and `digests` are those of releases_decode(). */
int declarations_decode(const json_t *result, const char *commit, const struct map *known,
			struct desired **out, json_t **digests, struct error *err);
