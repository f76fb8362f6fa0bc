/* Removing the files of earlier releases, once an action has brought the record's release up. */
#pragma once

#include "node/prepare/work.h"

/* What a command or a cron service's run may still be using stays until a later update. */
int prune_old_files(struct work *work, struct error *err);
