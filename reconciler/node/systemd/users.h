/*
 * Makes a stack's user and group known through nss-systemd, since systemd refuses to run a unit
 * under an unknown id.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

int users_add(uid_t uid, const char *stack, struct error *err);
int users_remove(uid_t uid, struct error *err);
