/*
 * Makes a stack's user and group known through nss-systemd, so that `ps` names them and nothing
 * else on the machine is given their ids.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

int users_add(uid_t uid, const char *stack, struct error *err);
int users_remove(uid_t uid, struct error *err);
