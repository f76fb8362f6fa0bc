/*
 * Lets a stack with `control: true` use Paddock's API. Its sandbox gets the paddock command, and a
 * directory that the command takes for a data directory. That directory holds only the API socket
 * for stacks. It is the directory that is mounted, and not the socket, so the stack also finds the
 * new socket of a restarted reconciler.
 */
#pragma once

#include "model/record.h"

#define API_ACCESS_DIRECTORY "/run/paddock/control"

/* Installs the paddock command and makes the mount point. The caller has entered the host. */
int api_access_prepare(const char *root, struct error *err);
/* Extends PATH and sets PADDOCK_DATA_DIR, if the stack has `control`. */
void api_access_environment(const struct record *record, struct pairs *env);
