/* Pausing all processes of a stack, to copy its files as of one instant. Enter the host first. */
#pragma once

#include "model/record.h"
#include "node/systemd/host.h"

/* No pause lasts longer. */
enum { FREEZER_LIMIT_S = 60 };

struct freezer;

/*
 * Returns once every process is frozen. A guard unit outside the stack thaws them if the caller
 * dies, or after FREEZER_LIMIT_S. Fails if the kernel has no freezer.
 */
int freezer_freeze(struct host *host, const struct record *record, struct freezer **out,
		   struct error *err);
/* Thaws, and adds the pause to `paused_ms`. Fails if anything may have run during it. */
int freezer_finish(struct freezer *freezer, int64_t *paused_ms, struct error *err);
/* Also thaws the stack, if it is still frozen. */
void freezer_free(struct freezer *freezer);
DEFINE_OWNED(freezer)

/*
 * Under version 1, the directory of the group that exists while the stack is paused, for the caller
 * to free. A task that starts meanwhile must join it.
 */
char *freezer_v1_group(const struct host *host, const char *stack);

/* Ends a pause that another process began. Succeeds, and is cheap, if there is none. */
int freezer_thaw(struct host *host, const char *stack, struct error *err);
