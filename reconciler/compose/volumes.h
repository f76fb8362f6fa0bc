/*
 * Imports `volumes`, `configs` and `secrets` as mounts. Data goes below the stack's /state, and
 * files of the checkout become the service's source.
 */
#pragma once

#include "compose/import.h"

void import_volumes(struct compose_service *service);
