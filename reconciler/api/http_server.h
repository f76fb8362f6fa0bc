/* The main loop of paddock-api: it serves HTTP on the connections of one entrance. */
#pragma once

#include "api/messages.h"

/* Takes the socket to the reconciler, and returns once the reconciler has closed it. */
int http_server_run(enum entrance entrance, int reconciler, struct error *err);
