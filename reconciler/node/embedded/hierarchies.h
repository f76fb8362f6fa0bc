/*
 * The embedded host's control groups. It is a guest: it has one group in every
 * hierarchy, below the group that its starter is in, so that whatever limits
 * the starter limits all stacks too. scope.h has the one exception.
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

/* Those that the caller is in and can see. */
int hierarchies_find(struct hierarchies *found, struct error *err);
/* The one that has the controller, "name=systemd" or "" (version 2); or NULL. */
const struct hierarchy *hierarchies_get(const struct hierarchies *all, const char *controller);
/* True if a group below the caller's can have the controller. */
bool hierarchies_offer(const struct hierarchies *all, const char *controller);
/* In new mount and cgroup namespaces: mounts them all where systemd looks for them. */
int hierarchies_mount(const struct hierarchies *all, struct error *err);
void hierarchies_release(struct hierarchies *all);

/*
 * Makes the group `name` below the caller's in each hierarchy, and moves the caller there.
 * A caller that was `alone` in its group leaves that empty, and able to hand controllers down.
 */
int cgroups_enter_new(const struct hierarchies *all, const char *name, bool alone,
		      struct error *err);
/* Kills whatever is in these groups or below them, and removes them. Some may be gone. */
int cgroups_remove(const struct strings *directories, struct error *err);
