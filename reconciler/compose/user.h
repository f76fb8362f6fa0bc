/* Decides whether an imported service is root inside its stack. */
#pragma once

#include "compose/import.h"

/* It must come after the service's image, entrypoint and variables. */
void import_user(struct compose_service *service);
