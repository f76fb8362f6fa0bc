/* Imports a service's `env_file` and `environment`. */
#pragma once

#include "compose/import.h"

void import_environment(struct compose_service *service);
