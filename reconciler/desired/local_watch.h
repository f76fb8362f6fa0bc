/* Notices a push to a repository on this machine, which saves waiting for the next poll. */
#pragma once

#include <systemd/sd-event.h>

#include "git/remote.h"

/* It must stay where it is until it is released. */
struct local_watch {
	void (*pushed)(void *context);
	void *context;
	struct remote_watch *watch;
	sd_event_source *source;
};

/*
 * Call it before each fetch, since the repository may appear late. It does nothing for a remote
 * that is elsewhere or is watched already. If it fails, polling remains.
 */
void local_watch_start(struct local_watch *watch, sd_event *events, const struct remote *remote);
void local_watch_release(struct local_watch *watch);
