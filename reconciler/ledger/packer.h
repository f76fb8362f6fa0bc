/* Has git pack the reconciler's own repository as it grows, beside the other work. */
#pragma once

#include "ledger/ledger.h"
#include "ledger/setup.h"
#include "loop/loop.h"

struct packer *packer_new(struct loop *loop, const struct setup *setup,
			  const struct ledger *ledger);
void packer_free(struct packer *packer);
void packer_pass(struct packer *packer);
