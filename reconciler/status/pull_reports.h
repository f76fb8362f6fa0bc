/*
 * Keeps this host's comment and commit status on each pull request up to date, and the status of
 * each deploy on its commit. It has one request to the forge under way at a time, and sends only
 * what differs from what it last sent.
 */
#pragma once

#include "forge/queue.h"
#include "status/status.h"

/* The sources and the queue must outlive it. */
struct pull_reports *pull_reports_new(struct loop *loop, const struct status_sources *sources,
				      struct forge_queue *forge);
void pull_reports_free(struct pull_reports *reports);
/* Does nothing on a host without a forge. */
void pull_reports_pass(struct pull_reports *reports);
