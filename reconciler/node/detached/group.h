/* The control group of a detached command, for those who are not its supervisor. */
#pragma once

#include "base/json.h"
#include "node/systemd/host.h"

/* Its directory, as the caller reaches it, for the caller to free. NULL if it never had one. */
char *detached_group_path(const struct host *host, const char *id);

/* The worker that kills what a lost supervisor has left running. Takes {data_dir, id}. */
int detached_clear_handle(const json_t *arguments, json_t **result, struct error *err);
