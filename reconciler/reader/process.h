/*
 * One process of paddock-reader: how it is set up, and what its handlers share.
 *
 * It runs as a user of its own, with no network, and with the reconciler's repository as its root
 * directory. It can read the objects and the refs there, and write nothing.
 */
#pragma once

#include "source/commit_specs.h"

/* For the reconciler: what reader_prepare() needs. Of the config it has only what bounds stacks. */
json_t *reader_setup(const char *title, uid_t user, size_t memory_bytes, const char *repository,
		     const struct config *config, const char *main_url);
/* Takes that setup, and gives up root. */
int reader_prepare(const json_t *setup, struct error *err);
/* Takes the setup and stays unconfined, for a test that runs the handlers in its own process. */
int reader_configure(const json_t *setup, struct error *err);

/* Each request opens the repository anew, so that no pack stays open after git has deleted it. */
int reader_open_repo(struct repo **out, struct error *err);
/* Only `path`, `limits`, `children`, `keep_removed_s` and `forge.forks` are filled in. */
const struct config *reader_config(void);
/* The parsed spec files, which are kept from one request to the next. */
struct source_cache *reader_cache(void);
