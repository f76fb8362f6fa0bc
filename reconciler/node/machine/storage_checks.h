/* What `paddock doctor` says about storage and backups. It changes nothing. */
#pragma once

#include "node/machine/requirements.h"

void storage_checks_add(const char *data_dir, const struct config *config,
			struct findings *findings);
