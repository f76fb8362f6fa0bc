/* The worker that finds the TCP ports on which detached commands listen. */
#pragma once

#include "base/json.h"

/* Takes {data_dir, stack, commands: [{id, ports}]}, and gives {commands} with `ports` filled in. */
int detached_ports_handle(const json_t *arguments, json_t **result, struct error *err);
