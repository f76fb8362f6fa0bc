/*
 * The images of a release: looking them up, pulling them, and mounting each as the root of its
 * service.
 */
#pragma once

#include "node/prepare/work.h"

/* Call the next two before entering the host, so that skopeo's settings and logins can be found. */

/* Carries out an ACTION_PIN. */
int images_pin(struct work *work, struct error *err);
/* Pulls those that the action needs and the store lacks. */
int images_pull(struct work *work, struct error *err);

/* Fails if neither the service nor its unpacked image has a command. */
int images_check_command(struct work *work, const struct service *service, struct error *err);

/*
 * These two mount a root for each service that has none, so that `exec` works whether or not the
 * service runs. The first is called before any service is stopped, so that a wrong `mounts` fails
 * the action without harm. It skips a service that has both `mounts` and `after`, since an earlier
 * service may make the file to be mounted.
 */
int images_mount_early(struct work *work, struct error *err);
int images_mount_rest(struct work *work, struct error *err);
/* The same for one replica. A root that it has is replaced if `afresh`. */
int images_mount(struct work *work, const struct service *service, unsigned replica, bool afresh,
		 struct error *err);
/* Removes the roots that the release does not use. */
int images_prune(struct work *work, struct error *err);
