/*
 * Decides which new stack takes over the data of a lasting stack that is gone. The old stack is
 * the predecessor, and the new one its successor. A successor has the same name, is `renamed_from`
 * it or, when a rename is reverted, has the name that the predecessor had before.
 */
#pragma once

#include "plan/stack_view.h"

/* The declared stack, not started yet, that is to get this record's data; or NULL. */
const struct release *takeover_successor(const struct stack_view *view);
/* The entry of the record whose data a declared stack is to get; or NULL. It may still be live. */
const struct entry *takeover_predecessor(const struct situation *situation,
					 const struct release *wanted);

/*
 * A new stack may be `renamed_from` a name that this host never saw, while another stack is being
 * removed. The host may have missed a rename in between, so both stacks wait for a person. These
 * return the message for either stack, for the caller to free, or NULL if nothing is ambiguous.
 */
char *takeover_ambiguity_of_new(const struct stack_view *newcomer);
char *takeover_ambiguity_of_removal(const struct stack_view *leaving);
