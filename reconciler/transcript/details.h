/*
 * The details of an entry are what the trail does not have: {kind}, and whatever that kind needs.
 * Their members are masked and bounded by their form, so a new kind needs no code here.
 *
 * - A stream, as head_tail_to_json() gives it, becomes {size, head, tail, omitted}. If nothing is
 *   omitted, all of it is the head.
 * - `env` keeps only its names.
 * - `argv` is never cut, or a command could hide behind a long argument. The size of a call to the
 *   API bounds it.
 * - Any other member that is longer than a stream may be becomes a stream.
 */
#pragma once

#include "transcript/masks.h"

/*
 * Gives the details as they may be stored. Without `keeps_output`, each stream keeps only its size,
 * except `stdin`, which may be a script. Add the values of `env` to the masks first.
 */
json_t *details_prepare(const json_t *details, const struct masks *masks, bool keeps_output);
