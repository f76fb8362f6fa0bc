/* The worker that reads one page of a stack's logs for a caller of the API. */
#pragma once

#include "base/json.h"

/*
 * Takes {data_dir, incarnation, label, after, created_us, since_us, until_us, of_action, last}, as
 * in struct journal_query, the expression `grep`, the `limit` on the number of lines, and when the
 * stack `ended`. Gives {lines, next, more, ended}.
 */
int log_page_handle(const json_t *arguments, json_t **result, struct error *err);
