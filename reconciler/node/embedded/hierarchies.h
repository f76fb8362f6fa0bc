/*
 * The control groups of the embedded host. It has one group in every hierarchy, below the group of
 * the process that boots it, so that the limits of that process also hold for all stacks. scope.h
 * describes the one exception.
 */
#pragma once

#include "base/error.h"
#include "base/strings.h"
#include "node/systemd/paths.h"

struct hierarchies {
	struct hierarchy {
		char *controllers; /* "cpu,cpuacct", "name=systemd", or "" for version 2 */
		char *directory;   /* of the caller's own group */
	} * items;
	size_t count;
};

/* Finds the hierarchies that the caller is in and that are mounted. */
int hierarchies_find(struct hierarchies *found, struct error *err);
/* The one that has the controller, "name=systemd" or "" (version 2); or NULL. */
const struct hierarchy *hierarchies_get(const struct hierarchies *all, const char *controller);
/* True if a group below the caller's can have the controller. */
bool hierarchies_offer(const struct hierarchies *all, const char *controller);
/*
 * Mounts them all where systemd looks for them. The caller must be in new mount and cgroup
 * namespaces.
 */
int hierarchies_mount(const struct hierarchies *all, struct error *err);
void hierarchies_release(struct hierarchies *all);

/*
 * Makes the group `name` below the caller's in each hierarchy, and moves the caller there. `alone`
 * says that the caller's old group is then empty, and so can pass controllers on.
 */
int cgroups_enter_new(const struct hierarchies *all, const char *name, bool alone,
		      struct error *err);
