/*
 * Room that is set aside in the data directory, so that on a full disk the
 * reconciler can still start, and record the stops that it made before it ends.
 */
#pragma once

#include "ledger/ledger.h"

/* Sets the room aside, as far as the disk has it. */
void reserve_fill(const char *data_dir);
/*
 * Frees a part only, since whatever filled the disk may take what is freed.
 * False if nothing was left.
 */
bool reserve_give_up_some(const char *data_dir);

/* Like ledger_flush(), for the last one of a process: it gives up room until the commits fit. */
int reserve_flush(const char *data_dir, struct ledger *ledger, struct error *err);
