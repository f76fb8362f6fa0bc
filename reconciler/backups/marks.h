/* What the ledger's marks say about backups. A stack's own history is in its record. */
#pragma once

#include "ledger/ledger.h"
#include "spec/host/storage_config.h"

/* The history of the backups of the host's own files. Setting it is part of the next commit. */
void marks_get_host_history(const struct ledger *ledger, struct backup_history *history);
void marks_set_host_history(struct ledger *ledger, const struct backup_history *history);

/*
 * True if this host has used the repository before. If it is missing then, that is a failure, and
 * no reason to begin a new one.
 */
bool marks_know_repository(const struct ledger *ledger, const struct backup_config *config);
void marks_note_repository(struct ledger *ledger, const struct backup_config *config);
