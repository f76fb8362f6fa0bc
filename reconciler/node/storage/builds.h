/*
 * What builds have made. DATA/builds holds one tree for each entry, which only root
 * reaches and nothing changes. An incarnation that uses an entry has a link to it, and
 * an entry that no link names is removed. Every function can be run again after a crash.
 *
 * An entry is a /src with a build's output, or the unpacked image of a Dockerfile. build_keys.h
 * names it, and so decides which stacks share it.
 *
 * `service` is one of the record's release, or NULL for the stack itself.
 */
#pragma once

#include "model/record.h"

/*
 * The path of the tree that the service's /src was copied from, for the caller to free. It is the
 * source with the build's output, before the stack changed anything, and it stays as long as that
 * /src does.
 *
 * The path itself is a link that root made, but a build wrote all that is below it, so read it by
 * the rules of base/tree.h and ignore its owners. NULL if the service has no build, in which case
 * Git has the original tree.
 */
char *builds_tree_path(const char *data_dir, const struct record *record,
		       const struct service *service);
/*
 * Likewise the directory of the image that is built for a service, laid out as one of
 * node/image/store.h. NULL if the service has no Dockerfile.
 */
char *builds_image_path(const char *data_dir, const struct record *record,
			const struct service *service);
/* True if a service of `later` runs in the image that is built for this one of `earlier`. */
bool builds_keep_image(const struct release *earlier, const struct service *service,
		       const struct release *later);
/* Adds the names of the links to the release's images, for builds_unclaim(). */
void builds_list_images(const struct release *release, struct strings *names);
/* True if the incarnation has a link to any entry. */
bool builds_are_claimed(const char *data_dir, const struct record *record);
/* True if the incarnation has the result of the service's build, or needs none. */
bool builds_have(const char *data_dir, const struct record *record, const struct service *service);
bool builds_have_all(const char *data_dir, const struct record *record);
/* True if `waiter` lacks an entry that `maker` will make, and may use that entry. */
bool builds_are_coming(const char *data_dir, const struct release *waiter,
		       const struct release *maker);

/* Links the incarnation to an entry that serves it, or else to the one that it is to make. */
int builds_claim(const char *data_dir, const struct record *record, const struct service *service,
		 struct error *err);
/* Makes that entry, atomically, from a tree of the workspace, in which nothing may still run. */
int builds_store(const char *data_dir, const struct record *record, const struct service *service,
		 const char *tree, struct error *err);
/* Drops the incarnation's links but the named ones, and then the unused entries. */
int builds_unclaim(const char *data_dir, const char *incarnation, const struct strings *kept,
		   struct error *err);
