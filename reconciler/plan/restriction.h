/*
 * Holds each stack to its allowance. Whatever it has beyond that is first taken from its record,
 * from the fallback too, and then from the machine, by an action that runs none of its code.
 */
#pragma once

#include "plan/subject.h"

/*
 * Plans that for a recorded stack, ahead of whatever else is planned for it but its removal.
 * `lack_of_room` says why the stack has to stop and wait, or is NULL.
 */
void restriction_plan(const struct subject *subject, const char *lack_of_room);
