/* Finds the entry points that a record has and that do not listen, which is a kind of drift. */
#pragma once

#include "model/entry_points.h"

/* Whether one that leads to the service from outside its stack is closed. */
bool closed_entries_of_service(const struct record *record, const struct service *service,
			       const struct observed *observed);
