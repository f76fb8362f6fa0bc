/* The worker that reads one page of a stack's logs for a caller of the API. */
#pragma once

#include "base/json.h"

/*
 * Takes {data_dir, incarnation, label, after, since_us, until_us, last}, as in struct
 * journal_query, and the `limit` on the number of lines. Gives {lines, next, more}.
 */
int log_page_handle(const json_t *arguments, json_t **result, struct error *err);
