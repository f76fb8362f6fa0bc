/* Finds the service or log label that a user names in a stack, or says that there is none. */
#pragma once

#include "model/record.h"

/* A service of the record's release; or NULL, with an error that says which there are. */
const struct service *lookup_service(const struct record *record, const char *name,
				     struct error *err);
/* A label starts with a service's name, or with that of something Paddock runs beside them. */
int lookup_label(const char *stack, const struct strings *services, const char *label,
		 struct error *err);
