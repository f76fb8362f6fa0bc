/* A way to keep all who write to a tree still for a moment. */
#pragma once

#include "base/error.h"

struct pause {
	int (*begin)(struct pause *pause, struct error *err);
	/* Fails if a writer may have run since begin(). It does nothing if there is no pause. */
	int (*end)(struct pause *pause, struct error *err);
};
