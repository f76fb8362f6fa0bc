/* The worker that verifies the audit trail for a caller of the API. */
#pragma once

#include "base/json.h"

/* Verifies the whole trail. Takes {data_dir}. */
int audit_verify_handle(const json_t *arguments, json_t **result, struct error *err);
