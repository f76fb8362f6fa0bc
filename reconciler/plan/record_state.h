/* The changes to a record that both the start and the end of an action make. */
#pragma once

#include "model/action.h"
#include "model/record.h"

/* Ends the back-off. */
void record_forget_failures(struct record *record);
/* Sets the state, and replaces the reason by that of the failure, which may be NULL. */
void record_enter(struct record *record, enum record_state state, const struct outcome *failure);
