/* How paddock-forge answers the requests that forge/protocol.h describes. */
#pragma once

#include "worker/serve.h"

extern const struct worker_handler forge_handlers[];
