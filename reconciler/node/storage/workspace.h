/*
 * A workspace holds what a build can write: its /src, its /tmp and its home. It is a disk of its
 * own, as large as the stack's and the cache, so that a build which fills it takes no room from the
 * services.
 */
#pragma once

#include "model/layout.h"
#include "model/order.h"

/* For a Dockerfile, below the incarnation's directory. A RUN step can write only to the last. */
#define WORKSPACE_BASES STACK_WORKSPACE "/bases"
#define WORKSPACE_IMAGE WORKSPACE_DISK "/image"
#define WORKSPACE_LAYOUT WORKSPACE_IMAGE "/layout" /* where unpack() expects it */

/*
 * Makes the workspace, with a copy of the service's source (NULL: the stack's), and in its home a
 * copy of the cache that serves it. No workspace may exist yet.
 */
int workspace_make(const struct order *order, const struct service *service, struct error *err);
/* Adds the paths of the home that the service's build has in its cache. */
void workspace_list_cached(const struct service *service, struct strings *paths);
/* Makes those the cache of later builds. No build may still run in it. */
void workspace_save_cache(const struct order *order, const struct service *service);
/* No build may still run in it. */
int workspace_empty_home(const char *data_dir, const struct record *record, struct error *err);
/* True from the first step of making it to the last of removing it. */
bool workspace_exists(const char *data_dir, const char *incarnation);
/* No build may still run in it. */
int workspace_remove(const char *data_dir, const char *incarnation, struct error *err);
