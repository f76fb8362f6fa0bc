/*
 * The worker that joins a caller's stream (net/command_packets.h) to the files of a detached
 * command. It sends the output that is kept and then follows it. The command notices neither that
 * a caller comes or goes, nor that one is slow: such a caller is told how much it has missed.
 */
#pragma once

#include "base/json.h"

/* Takes {data_dir, id, terminal}, and is run as routes/call_workers.h says of a stream. */
int detached_attach_handle(const json_t *arguments, json_t **result, struct error *err);
