/* The requests of the worker that runs restic. Each takes a struct backup_work, as JSON. */
#pragma once

#include "base/json.h"

/* Backs up a stack's copy, or the host's own files. Gives {summary}. */
int backup_send_handle(const json_t *arguments, json_t **result, struct error *err);
/* Makes a copy from a stack's backup. Gives the backup, as repository_list() has it. */
int backup_fetch_handle(const json_t *arguments, json_t **result, struct error *err);
/* Gives {backups}. */
int backup_list_handle(const json_t *arguments, json_t **result, struct error *err);
