/* Adds a note for each key of the Compose file that no step of the import reads. */
#pragma once

#include "compose/import.h"

void note_service_leftovers(const struct compose_service *service);
void note_top_leftovers(struct import *import);
