/* Makes the machine match the record: provision, update, rollback and repair. */
#pragma once

#include "node/prepare/work.h"

int converge(struct work *work, struct error *err);
