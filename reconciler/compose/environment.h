/* Imports a service's `environment`, and the `secrets` that its values point at. */
#pragma once

#include "compose/import.h"

/* Records the names that the service gives a value. It must see every service before any import. */
void survey_environment(const struct compose_service *service);
void import_environment(struct compose_service *service);
