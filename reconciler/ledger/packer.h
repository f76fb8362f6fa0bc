/* Has git pack the reconciler's own repository as it grows, beside the other work. */
#pragma once

#include "daemon/daemon.h"

struct packer *packer_new(struct daemon *daemon);
void packer_free(struct packer *packer);
void packer_pass(struct packer *packer);
