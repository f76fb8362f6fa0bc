/*
 * Keeps each pull request's comment and status equal to what is so. It sends one
 * errand at a time, and only what differs from what it last sent.
 */
#pragma once

#include "daemon/daemon.h"

struct reporter *reporter_new(struct daemon *daemon);
void reporter_free(struct reporter *reporter);
/* Does nothing on a host without a forge. */
void reporter_pass(struct reporter *reporter);
