/* Imports a service's caps and replicas, from its own keys or from its `deploy`. */
#pragma once

#include "compose/import.h"

void import_limits(struct compose_service *service);
