/*
 * The reader's handlers that turn a request into stacks. In both, `main` is a
 * baseline_summarize(), and `stacks` is a releases_encode().
 */
#pragma once

#include "base/json.h"

/*
 * {main, request, known} -> {stacks}
 * For a request that is in the ledger, as stack_request_to_json() writes it. FAULT_INPUT means that
 * the main branch does not allow it.
 */
int reader_decide(const json_t *arguments, json_t **result, struct error *err);

/*
 * {main, branch, input, id, actor, api_key, revision, commits, parents} -> {document, stacks}
 * For a new request. `input` has the members of struct request_input. `revision` is the commit with
 * its sources, and `parents`, unless null, lists those that it may name.
 */
int reader_submit(const json_t *arguments, json_t **result, struct error *err);
