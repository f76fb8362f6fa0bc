/* The push of the audit branch that `shutdown` makes, once the reconciler has ended. */
#pragma once

#include "audit/trail.h"
#include "ledger/settings.h"

/* Pushes what the remote lacks, with the credentials that the reconciler would use. Blocks. */
int final_push(const char *data_dir, const struct settings *settings, struct trail *trail,
	       struct error *err);
