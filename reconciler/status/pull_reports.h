/*
 * Keeps this host's comment and commit status on each pull request up to date, and the status of
 * each deploy on its commit. Each repository that has a forge is reported on apart from the others.
 */
#pragma once

#include "forge/queue.h"
#include "status/status.h"

/* The queue is the main repository's. It and the sources must outlive it. */
struct pull_reports *pull_reports_new(struct loop *loop, const struct status_sources *sources,
				      struct forge_queue *forge);
void pull_reports_free(struct pull_reports *reports);
void pull_reports_pass(struct pull_reports *reports);
