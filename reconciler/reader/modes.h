/* The file modes that let the readers, and no other user, read the reconciler's repository. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/*
 * Lets the group enter the repository, and read its objects and refs, whatever modes a backup or
 * a strict umask has left there. Everything else in it, such as `config`, becomes root's alone.
 */
int modes_admit_group(const char *repository, gid_t group, struct error *err);
