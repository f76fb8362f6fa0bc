/* Holds new objects in memory, and writes them to disk together. Private to this folder. */
#pragma once

#include "git/library.h"

/* Makes the repository keep each new object in memory until batch_flush(). */
int batch_attach(struct repo *repo, struct error *err);
/* Writes the objects durably. After a failure they are all still in memory. */
int batch_flush(struct repo *repo, struct error *err);
