/* What the reconciler was started with: its data directory, the host's file and the repository. */
#pragma once

#include "git/remote.h"
#include "ledger/settings.h"
#include "spec/host/config.h"

struct setup {
	char *data_dir;
	int lock; /* of the data directory, held until the setup is freed */
	const struct config *config;
	/* Only `branch` changes later: the first fetch sets it, unless it is known by then. */
	struct settings settings;
	/* Its credentials are replaced whenever the forge gives Paddock a new token. */
	struct remote remote;
	struct map repos; /* name -> struct remote, for each of the host's `repos` */
};

/*
 * Makes and locks the data directory, and settles the host's name and the repository to follow.
 * The config must outlive the setup.
 */
int setup_new(const char *data_dir, const struct config *config, struct setup **out,
	      struct error *err);
void setup_free(struct setup *setup);
DEFINE_OWNED(setup)
