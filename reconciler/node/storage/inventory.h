/*
 * An inventory lists the files that a directory has had and must still have. It tells a file that
 * is lost from one that has yet to be made. Each incarnation has one, and so has each snapshot.
 *
 * A file is listed after it is on the disk, and is taken off the list before Paddock removes it. So
 * a crash never leaves a name on the list without its file. Names are relative to `directory`.
 */
#pragma once

#include "base/error.h"
#include "base/strings.h"

bool inventory_exists(const char *directory);
/* Adds the listed names. A directory without an inventory has none. */
int inventory_read(const char *directory, struct strings *names, struct error *err);
/* Makes or replaces the inventory, durably. */
int inventory_write(const char *directory, const struct strings *names, struct error *err);

/* These two do nothing in a directory without an inventory, or if the list would not change. */
int inventory_add(const char *directory, const char *name, struct error *err);
int inventory_remove(const char *directory, const char *name, struct error *err);

/* Adds the names of the markers and `state` secrets that the directory has now. */
int inventory_scan(const char *directory, struct strings *names, struct error *err);
