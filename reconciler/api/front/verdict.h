/* Turns the reconciler's verdict on a visit into the response that the front gets. */
#pragma once

#include "api/http_response.h"

/*
 * Replaces the response, which has the reconciler's answer. Unless that is VERDICT_SERVE, the
 * status is never 204, the only one on which Caddy lets a request through.
 */
void verdict_to_response(struct MHD_Connection *http, struct http_response *response);
