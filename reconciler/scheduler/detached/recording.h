/*
 * Puts the end of a detached command on the trail and in the transcript, exactly once. The commit
 * of its start leaves a mark in the ledger, and the commit of its end removes that. No operation is
 * open in between, so a restart of the reconciler interrupts nothing.
 */
#pragma once

#include "ledger/ledger.h"
#include "scheduler/detached/command.h"

/* Call this just before the start is committed, and the second if that is refused. */
void recording_expect_end(struct ledger *ledger, const struct detached_command *command);
void recording_cancel(struct ledger *ledger, const struct detached_command *command);
/* For a command that has ended. Returns false if there was nothing left to record. */
bool recording_add_end(struct ledger *ledger, const struct detached_command *command);
