/*
 * The worker that starts a detached command. It forks the supervisor into a control group below
 * that of the stack's holder. There the supervisor is out of the reconciler's reach and under the
 * stack's caps, and systemd ends it with the stack.
 */
#pragma once

#include "base/json.h"

/*
 * Takes {data_dir, id, record, timeout_s, command}, the last as POST /commands takes it. The
 * command's directory must have been made. Gives {id} once the task has started.
 */
int detached_start_handle(const json_t *arguments, json_t **result, struct error *err);
