/*
 * How a browser gets its passes. With a session it starts at POST /v1/passes, and with a share at
 * the link. It is then redirected to each site of the stack, which sets its own pass:
 *
 *	web/.paddock/enter?code=1
 *	api/.paddock/enter?code=2
 *	web/.paddock/enter?code=3
 *	web/PATH
 *
 * The last stop only looks whether the browser has kept the pass. Without that, a browser that
 * blocks cookies would be sent to the console and back for ever.
 */
#pragma once

#include "routes/call.h"
#include "routes/front/passes.h"

route_handler post_pass;

/* The verdict on a visit with STEP_ENTER. */
json_t *entering_judge(struct passes *passes, const struct site *site, const json_t *visit);
