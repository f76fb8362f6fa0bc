/*
 * Does the work of status/pull_reports.h for one repository. It has one request to the forge under
 * way at a time, and sends only what differs from what it last sent.
 */
#pragma once

#include "forge/queue.h"
#include "status/status.h"

/* `repo` is one of the host's `repos`, or NULL for the main one. The arguments must outlive it. */
struct reporter *reporter_new(struct loop *loop, const struct status_sources *sources,
			      const char *repo, struct forge_queue *forge);
void reporter_free(struct reporter *reporter);
void reporter_pass(struct reporter *reporter);
