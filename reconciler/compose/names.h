/* Imports the other names of a service, as `aliases`, and what it says about networks. */
#pragma once

#include "compose/import.h"

void import_names(struct compose_service *service);
