/*
 * The root directory of a sandbox without an image. It is a skeleton that holds only mount points,
 * a generated /etc and /run/paddock.
 */
#pragma once

#include "model/record.h"

/* Inside, every stack's user has this name, so that data moves between stacks unchanged. */
#define ROOT_USER "paddock"
#define ROOT_HOME "/home/paddock"

/* Makes the skeleton or brings it up to date. Running services see the changes. */
int root_build(const char *root, const struct record *record, struct error *err);
