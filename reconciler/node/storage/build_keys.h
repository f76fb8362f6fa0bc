/*
 * The names under which builds share their results (builds.h) and caches (build_cache.h). Each is a
 * digest of what went into the build, and of whose stack made it:
 *
 *	made for				its result serves	its cache serves
 *	a lasting stack				every stack		itself and its children
 *	another stack of the main branch	those			itself and its siblings
 *	a pull request				that commit of it	that pull request
 *	a request				the same actor		the same actor
 *
 * A stack could have starved its build into leaving files out, and an earlier commit could have put
 * anything into the cache. So what it made serves only those who trust it.
 *
 * A build with secrets shares only with builds that are given the same ones. No name depends on a
 * secret's value.
 *
 * `service` has a build or a Dockerfile, or is NULL for the stack's build. The caller frees the
 * results.
 */
#pragma once

#include "model/release.h"

enum build_maker {
	MAKER_OWN,     /* the release itself, which alone it may write as */
	MAKER_LASTING, /* a lasting stack, which every stack trusts */
};

char *build_result_key(const struct release *release, const struct service *service,
		       enum build_maker maker);
char *build_cache_key(const struct release *release, const struct service *service,
		      enum build_maker maker);
/* The key in the cache of a base image. Root pulled it, so it serves every stack. */
char *build_base_key(const char *digest);

/* A digest of all that the image of a service with a Dockerfile is built from. */
char *build_image_recipe(const struct release *release, const struct service *service);
