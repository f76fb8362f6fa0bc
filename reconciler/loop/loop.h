/*
 * The reconciler's event loop. An event only wakes it. Each pass then looks at the whole
 * situation again, so no event can be missed or handled twice.
 *
 * The loop also keeps the reconciler's own troubles, which `paddock status` lists as errors.
 */
#pragma once

#include <systemd/sd-event.h>

#include "base/error.h"

/* What can be wrong with the reconciler itself, as opposed to a stack. */
enum trouble {
	TROUBLE_FETCH,	 /* the repository cannot be fetched or read */
	TROUBLE_FORGE,	 /* the pull requests cannot be listed */
	TROUBLE_HEAD,	 /* the head of one pull request cannot be fetched */
	TROUBLE_REPORT,	 /* a comment or a commit status cannot be posted */
	TROUBLE_NOTIFY,	 /* a notification cannot be delivered */
	TROUBLE_TOKEN,	 /* a stack's GitHub token cannot be minted or revoked */
	TROUBLE_PUSH,	 /* the audit branch cannot be pushed */
	TROUBLE_RECORD,	 /* the audit trail cannot be written */
	TROUBLE_FRONT,	 /* Caddy does not run, or its sites cannot be written */
	TROUBLE_RUNTIME, /* systemd is out of reach */
};

enum { TROUBLE_COUNT = TROUBLE_RUNTIME + 1 };

struct loop;

int loop_new(struct loop **out, struct error *err);
void loop_free(struct loop *loop);
DEFINE_OWNED(loop)

/* For alarms, subprocesses and other sources of events. */
sd_event *loop_events(const struct loop *loop);
/* Calls `pass` at once and after each loop_wake(), until SIGTERM, SIGINT or sd_event_exit(). */
int loop_run(struct loop *loop, void (*pass)(void *context), void *context, struct error *err);
/* Asks for a pass. It is cheap, and many calls make one pass. */
void loop_wake(struct loop *loop);

/* Takes the error over as that trouble, and logs it if it is new. NULL ends the trouble. */
void loop_set_trouble(struct loop *loop, enum trouble trouble, struct error *err);
/* NULL while there is no trouble of that kind. */
const struct error *loop_trouble(const struct loop *loop, enum trouble trouble);
