/*
 * How many requests an incarnation has made through each gateway: a file for each in
 * STACK_GATEWAY_COUNTS (see supervision/gateway_count.h).
 *
 * They are no part of the stack's disk, so a restore or a reset leaves them alone. The file of a
 * gateway that is withdrawn stays, in case that returns.
 */
#pragma once

#include "model/record.h"

/* Makes those that the record's release lacks. Gives their directory, for the caller to free. */
int gateway_counts_prepare(const char *data_dir, const struct record *record, char **directory,
			   struct error *err);
/* Returns -1 if the count cannot be read. */
int64_t gateway_counts_get(const char *data_dir, const struct record *record, const char *gateway);
/* Copies them from an incarnation's directory to that of a copy for forks, or the other way. */
int gateway_counts_copy(const char *from, const char *to, struct error *err);
