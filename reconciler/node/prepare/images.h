/* A release's images: from the registry to the root of each service that has one. */
#pragma once

#include "node/prepare/work.h"

/* These two come before the host is entered, so skopeo sees the machine as root does. */

/* Carries out an ACTION_PIN. */
int images_pin(struct work *work, struct error *err);
/* Pulls those that the action needs and the store lacks. */
int images_pull(struct work *work, struct error *err);

/*
 * Both give services a root unless they have one, so that `exec` works whether or not they run.
 * The first comes before any service is stopped, which a wrong mount then does not disturb. It
 * passes over those with `after`, since an earlier service may be what makes a file to mount.
 */
int images_mount_early(struct work *work, struct error *err);
int images_mount_rest(struct work *work, struct error *err);
/* The same for one replica. A root that it has is replaced if `afresh`. */
int images_mount(struct work *work, const struct service *service, unsigned replica, bool afresh,
		 struct error *err);
/* Removes the roots that the release does not use. */
int images_prune(struct work *work, struct error *err);
