/* The members of a status that tell of storage and backups. */
#pragma once

#include "ledger/ledger.h"
#include "node/node.h"

/* {kind, advice, pool, files}, where the last two are {size, free}; `pool` is null without one. */
json_t *data_status_of_storage(const struct node *node, const char *data_dir);
/* See backup_report(). */
json_t *data_status_of_stack_backups(const struct record *record, const struct config *config);
json_t *data_status_of_host_backups(const struct ledger *ledger, const struct config *config);
