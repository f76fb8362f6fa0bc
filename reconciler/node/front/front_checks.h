/* What `paddock doctor` says about the front, if the host's file has one. It changes nothing. */
#pragma once

#include "node/machine/requirements.h"

void front_checks_add(const char *data_dir, const struct config *config, struct findings *findings);
