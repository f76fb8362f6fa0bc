/*
 * What a deputy does: the blocking part of one answer of the API, in a process of
 * its own. Its arguments hold "data_dir" and, by its kind:
 *
 *	exec     record, timeout_s, and command: {argv, service, stdin}
 *	diff     record
 *	logs     incarnation, label, after, since_us, until_us, last, limit
 *	audit    limit, and filter: as in audit/search.h
 *	verdict  nothing more
 */
#pragma once

#include "base/json.h"

enum {
	DEPUTY_INPUT_MAX = 1 << 20,
	DEPUTY_OUTPUT_MAX = 1 << 20, /* of each stream of a command, and of a page of logs */
	DEPUTY_PATCH_MAX = 4 << 20,
};

/* Handlers of paddock-node. One that starts anything in a stack returns in a fork. */
int deputy_exec(const json_t *arguments, json_t **result, struct error *err);
int deputy_diff(const json_t *arguments, json_t **result, struct error *err);
int deputy_logs(const json_t *arguments, json_t **result, struct error *err);
int deputy_audit(const json_t *arguments, json_t **result, struct error *err);
int deputy_verdict(const json_t *arguments, json_t **result, struct error *err);
