/* The worker that gives a caller of the API one page of the audit trail. */
#pragma once

#include "base/json.h"

/*
 * Takes {data_dir, filter, after, limit, quick, verify, commit_url}, and gives {entries, next}.
 *
 * The filter is a query of audit/search.h. With `quick`, a page also ends once a bounded number of
 * commits have been looked at. `commit_url` is what a commit's id follows in its URL, or null.
 */
int audit_page_handle(const json_t *arguments, json_t **result, struct error *err);
