/* Finds the entry points that a record has and that do not listen, which is a kind of drift. */
#pragma once

#include "model/entry_points.h"

/* Whether one that leads to the service from outside its stack is closed. */
bool closed_entries_of_service(const struct record *record, const struct service *service,
			       const struct observed *observed);
/* Adds "link NAME" for each link whose own end is closed. The target's end is the target's drift.
 */
void closed_entries_list_links(const struct record *record, const struct observed *observed,
			       struct strings *names);
