/* How paddock-forge answers the requests that forge/protocol.h describes, and "notify". */
#pragma once

#include "worker/serve.h"

extern const struct worker_handler forge_handlers[];
