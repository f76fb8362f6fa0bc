/* Bringing a trail that was restored from a backup up to date with the remote's copy. */
#pragma once

#include "spec/host/config.h"

/*
 * Moves the audit branch forward to the remote's, if that continues it and ends in a commit that
 * the host's own key signed. After a failure the branch is as it was. The caller holds the data
 * directory's lock.
 */
int ledger_catch_up(const char *data_dir, const struct config *config, struct error *err);
