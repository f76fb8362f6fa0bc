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

/* Gives the caller the result. If it starts anything in a stack, it returns in a fork. */
int deputy_run(const char *kind, const json_t *arguments, json_t **result, struct error *err);
