/* The workers that run a command in a stack for a caller of the API. */
#pragma once

#include "base/json.h"
#include "node/services/streamed.h"

/*
 * Both take {data_dir, record, timeout_s, command}, where `command` is the request's body, and
 * return in a fork: see lifeline.h. The result has "transcript".
 */

/* Collects the output, and gives it with the result. */
int api_exec_handle(const json_t *arguments, json_t **result, struct error *err);
/* Streams, as `open_stream` in routes/call_workers.h asks. It gives what streamed_run() does. */
int api_exec_stream_handle(const json_t *arguments, json_t **result, struct error *err);

/* What that does, for any task. Of the options it takes only `terminal` and `stop_fd`. */
int api_exec_stream(const struct host *host, const struct task_request *request,
		    struct streamed_options options, json_t **result, struct error *err);
