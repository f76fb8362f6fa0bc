/* What root does for a Dockerfile's build: it pulls the base images, and checks the result. */
#pragma once

#include "node/prepare/work.h"

/* Fails if the stack may not have the service's Dockerfile. */
int build_image_check_grant(const struct service *service, struct error *err);
/*
 * Pulls into the workspace the images that BUILD_STEP_BASES has listed, and adds their references.
 */
int build_image_pull_bases(struct work *work, struct strings *bases, struct error *err);
/*
 * Adds the settings to the image that BUILD_STEP_UNPACK has left at
 * WORKSPACE_IMAGE. Nothing may still run in the workspace.
 */
int build_image_finish(struct work *work, const struct strings *bases, struct error *err);
/* Fails if the service's image was built from one that the host's limits no longer allow. */
int build_image_check_bases(struct work *work, const struct service *service, struct error *err);
