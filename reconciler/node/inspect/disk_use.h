/* Measures what plain directories take up, which no file system can tell without a walk. */
#pragma once

#include "base/json.h"

/*
 * Takes {data_dir, incarnations}, and gives an object with the bytes of each. One that cannot be
 * measured is left out.
 */
int disk_use_handle(const json_t *arguments, json_t **result, struct error *err);
