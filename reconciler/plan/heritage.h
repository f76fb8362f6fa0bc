/*
 * Which new stack takes over the data of a lasting one that is gone: one of the
 * same name, one that is `renamed_from` it, or, when a rename is reverted, one of
 * the name that it had before.
 */
#pragma once

#include "plan/subject.h"

/* The declared stack, not started yet, that is to have this record's data; or NULL. */
const struct release *heritage_heir(const struct subject *subject);
/* The entry of the record whose data a declared stack is to have; or NULL. It may still be live. */
const struct entry *heritage_predecessor(const struct situation *situation,
					 const struct release *wanted);

/*
 * A new stack may be renamed from a name that this host never saw, while another stack is removed.
 * That can be two renames in one commit, so both wait. These say so, for the caller to free, or
 * return NULL.
 */
char *heritage_doubt_of_newcomer(const struct subject *newcomer);
char *heritage_doubt_of_removal(const struct subject *leaving);
