/*
 * buildah takes a RUN step from its cache even if the files that the step mounts have changed. It
 * does compare the ARGs, so it is given a copy of the Dockerfile with one more before such a step.
 */
#pragma once

#include "helpers/builder/bases.h"

/* Writes that copy. */
int bind_mounts_mark(const struct recipe *recipe, const char *copy, struct error *err);
