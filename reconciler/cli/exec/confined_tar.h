/*
 * Has a tar archive from a stack parsed in a process that can do nothing else. The caller may be
 * root, and the stack may have made every byte.
 *
 * That process can read the archive, write to a pipe and allocate a bounded amount of memory. It is
 * not root. It sends records of a fixed layout, which get no more trust than the archive.
 */
#pragma once

#include "archive/entry.h"

struct confined_tar;

/* Takes the descriptor. */
int confined_tar_start(int archive, struct confined_tar **out, struct error *err);
struct entry_source confined_tar_source(struct confined_tar *tar);
/* Kills the process. */
void confined_tar_free(struct confined_tar *tar);
DEFINE_OWNED(confined_tar)
