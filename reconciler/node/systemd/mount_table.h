/* The list of what is mounted in the caller's mount namespace. */
#pragma once

#include "base/error.h"

struct mount_table {
	struct mount_entry {
		char *root;  /* the directory of its file system that is mounted */
		char *point; /* where */
		char *type;
		char *options; /* of the file system, between commas */
	} * items;
	size_t count;
};

/* In the kernel's order: a mount comes after the one that it is mounted on. */
int mount_table_read(struct mount_table *table, struct error *err);
void mount_table_release(struct mount_table *table);

/* True if the path is the directory, or below it. Both must be absolute and normalized. */
bool path_is_within(const char *path, const char *directory);
