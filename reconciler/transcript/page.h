/* The worker that checks all of a transcript against the trail, and reads one page of it. */
#pragma once

#include "base/json.h"

/*
 * Takes {data_dir, transcript, sizes, after, limit, answer}. `sizes` has those of the parts' files
 * at the instant of which `transcript` tells, so what is written meanwhile is not taken for
 * tampering. Gives `answer` with {entries, next, intact, problem}.
 */
int transcript_page_handle(const json_t *arguments, json_t **result, struct error *err);
