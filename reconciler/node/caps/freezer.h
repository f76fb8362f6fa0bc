/* Pausing every process of a stack that is no child. Enter the host first. */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

/* No pause lasts longer. */
enum { FREEZER_LIMIT_S = 60 };

struct freezer;

/*
 * Returns once every process stands still. A unit outside the stack thaws them
 * if the caller dies, or at the limit. Refuses if the kernel has no freezer.
 */
int freezer_freeze(struct host *host, const char *stack, struct freezer **out, struct error *err);
/* Thaws, and adds the pause to `paused_ms`. Fails if anything may have run during it. */
int freezer_finish(struct freezer *freezer, int64_t *paused_ms, struct error *err);
/* Thaws too, if that is still to do. */
void freezer_free(struct freezer *freezer);
DEFINE_OWNED(freezer)

/* Ends a pause that another process began. Succeeds, and is cheap, if there is none. */
int freezer_thaw(struct host *host, const char *stack, struct error *err);
