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
/*
 * Comes before a service starts in its built image. It fails if the stack may not have the
 * Dockerfile or one of its base images, and otherwise adds those to the outcome.
 */
int build_image_admit(struct work *work, const struct service *service, struct error *err);
