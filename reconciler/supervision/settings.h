/*
 * What the launcher of a service's unit does besides starting the command: how it checks on it, and
 * how it stops it. The settings are in a file of root's, beside the launch file (base/launch.h),
 * and SUPERVISION_VARIABLE has its path. A task has none.
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/strings.h"

#define SUPERVISION_VARIABLE "SUPERVISION_FILE"

/* In a sandbox's directory: lines for the outcome of the action under way, such as on a kill. */
#define SUPERVISION_NOTICES "notices"
/*
 * In the same directory. Once it is removed, a service has at most HURRIED_STOP_S to stop, whatever
 * its spec says. So a stack's own code cannot put off its expiry, or the loss of a grant.
 */
#define SUPERVISION_GRACE "launch/grace"

enum { HURRIED_STOP_S = 10 };

/* A test of a service. With neither member, it connects to the service's port if there is one. */
struct test {
	char *http;
	struct strings argv;
};

struct supervision {
	char *sandbox;	     /* its directory; all paths are the manager's */
	char *subject;	     /* such as "service 'api/2'" */
	char *instance_file; /* for a service that keeps running; otherwise NULL */
	char *cron_file;     /* for a cron service; otherwise NULL */
	char *exit_marker;   /* with `restart: on-failure`; otherwise NULL */
	int64_t timeout_s;   /* to become ready, or for a run */

	int64_t stop_signal, stop_timeout_s;
	int64_t stops_all; /* 1 if every process gets the signal */

	struct test ready, health;
	int64_t health_interval_s; /* 0 without health checks */
	int64_t health_failures;
};

void supervision_encode(const struct supervision *settings, struct buffer *into);
int supervision_decode(const char *bytes, size_t size, struct supervision *settings,
		       struct error *err);
void supervision_release(struct supervision *settings);
