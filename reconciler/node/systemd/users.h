/* A stack's user and group, as records that nss-systemd serves: systemd runs no unknown id. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

int users_add(uid_t uid, const char *stack, struct error *err);
int users_remove(uid_t uid, struct error *err);
