/*
 * What the executor and paddock-builder (helpers/builder/), which runs in a build's sandbox, have
 * agreed on. The paths are those inside the sandbox.
 */
#pragma once

/* In front of a secret's name, it makes the variable by which the builder gets the value. */
#define BUILDER_SECRET "PADDOCK_SECRET_"
/* A shorter value may be in any text by chance, so nothing is searched for it. */
enum { BUILDER_SECRET_MIN = 8 };

/* A file in /tmp. It gets the images that a Dockerfile reads, one reference on each line. */
#define BUILDER_BASE_LIST "bases"
/* It has an OCI layout for each of those lines, named by its number from 0. */
#define BUILDER_BASES "/bases"
/* The directory that becomes the OCI layout of the built image. */
#define BUILDER_OUTPUT "/state"
/* The name of the one image in each of these layouts. */
#define BUILDER_TAG "image"
/* The directory of the home in which buildah keeps its layers. */
#define BUILDER_LAYERS "layers"
