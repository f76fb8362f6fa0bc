/* Imports where a service's image comes from: its `build`, or else its `image`. */
#pragma once

#include "compose/import.h"

void import_image(struct compose_service *service, const char *stack);
