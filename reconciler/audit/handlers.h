/* The workers that read the audit trail for a caller of the API. */
#pragma once

#include "base/json.h"

/*
 * Gives one page of entries. Takes {data_dir, limit, filter}, with a filter as in audit/search.h.
 */
int audit_search_handle(const json_t *arguments, json_t **result, struct error *err);
/* Verifies the whole trail. Takes {data_dir}. */
int audit_verify_handle(const json_t *arguments, json_t **result, struct error *err);
