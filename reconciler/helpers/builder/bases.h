/*
 * Finds the images that a Dockerfile reads: in FROM, COPY --from and RUN --mount. Nothing depends
 * on this for safety, since buildah pulls nothing, and fails for an image that it was not given.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/strings.h"

/* For each program that the builder runs. The build's own timeout is never longer. */
enum { PROGRAM_TIMEOUT_MS = 24 * 3600 * 1000 };

/* A service's `dockerfile`. The texts are borrowed. */
struct recipe {
	const char *file, *context;
	const char *target; /* empty for the last stage */
	struct pairs args;
};

struct bases {
	struct strings references; /* each once, in a fixed order */
	struct pairs spellings;	   /* as written, with variables -> the reference */
};

/* Only the stages that the target needs count. `scratch` and the names of stages are no images. */
int bases_find(const struct recipe *recipe, struct bases *bases, struct error *err);
void bases_release(struct bases *bases);

void recipe_release(struct recipe *recipe);
