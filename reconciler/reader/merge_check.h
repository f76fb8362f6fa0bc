/* The request that checks whether a run's tip can go onto the main branch. It writes nothing. */
#pragma once

#include "model/run.h"

enum merge_method {
	MERGE_ALREADY_DONE,   /* the main branch has the tip */
	MERGE_ALREADY_COPIED, /* it has all of the changes in other commits, as after a squash */
	MERGE_BY_FAST_FORWARD,
	MERGE_BY_COMMIT,
};

/* For the reconciler. `main` is a commit. */
json_t *merge_check_arguments(const struct run *run, const char *main, bool on_forge);
/* For the reader: {run, main, on_forge} -> {method, obstacle} */
int reader_check_merge(const json_t *arguments, json_t **result, struct error *err);
/*
 * For the reconciler. `obstacle` is something that only a person may settle, such as a conflict;
 * or NULL. It is borrowed from the result.
 */
int merge_check_decode(const json_t *result, enum merge_method *method, const char **obstacle,
		       struct error *err);
