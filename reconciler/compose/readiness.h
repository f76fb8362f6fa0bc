/* Imports `depends_on` and `healthcheck`: what a service waits for, and when it is ready. */
#pragma once

#include "compose/import.h"

/* Marks as jobs the services whose end this one awaits. It must see every service first. */
void survey_dependencies(const struct compose_service *service);
void import_dependencies(struct compose_service *service);
void import_healthcheck(struct compose_service *service);
/* Notes each wait for a service whose health nothing tells. It must come after all ports. */
void note_unchecked_dependencies(const struct compose_service *service);
