/*
 * Whose lines in the journal a stack's name stands for: those of the present stack, or else those
 * of the last one that had the name, for `keep_logs` after its end.
 *
 * A record goes when its stack ends, so what is needed of it is kept as ended/NAME.json in the
 * data directory. That is not in the trail, since the journal does not leave the host either.
 */
#pragma once

#include "model/record.h"

struct log_source {
	char *incarnation; /* NULL for a stack that has not started yet */
	char *api_key;	   /* the id of the key that requested the stack, or NULL */
	struct strings services;
	int64_t created_us; /* before the stack printed anything; 0 if that is unknown */
	int64_t ended;	    /* a moment; 0 for a present stack */
};

void log_source_release(struct log_source *source);

/*
 * `record` is the ledger's for that name, or NULL. If no stack has or had the name, this is
 * FAULT_MISSING. It does not look at `keep_logs`.
 */
int log_source_find(const char *data_dir, const char *stack, const struct record *record,
		    struct log_source *source, struct error *err);
/* Fails with FAULT_MISSING if the stack ended more than `keep_s` ago. */
int log_source_check_kept(const struct log_source *source, const char *stack, int64_t keep_s,
			  struct error *err);

/* Notes that the stack ends now. Call it as its removal starts, and again as that ends. */
int log_source_save(const char *data_dir, const struct record *record, struct error *err);
/* Deletes what was noted more than `keep_s` ago. */
int log_sources_prune(const char *data_dir, int64_t keep_s, struct error *err);
