/* Has paddock-fileops do a file operation in a stack's sandbox, for a caller of the API. */
#pragma once

#include "base/json.h"

/*
 * A worker's handler. It takes {data_dir, record, file_operation, request, timeout_s}, and gives
 * the route's result with a member "transcript". A copy is a stream, as in routes/call_workers.h.
 */
int file_access_handle(const json_t *arguments, json_t **result, struct error *err);
