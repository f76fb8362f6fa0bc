/*
 * The file that says how a cron service's runs have ended. It is in the data directory, so it
 * outlasts a reboot. The launcher writes it, and holds a lock on it (see lock.h) during a run.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum cron_result { CRON_OK, CRON_FAILED, CRON_TIMEOUT, CRON_INTERRUPTED };

struct cron_run {
	int64_t started; /* 0 if there has been none */
	int64_t ended;	 /* 0 if its launcher was killed, or the machine went down */
	enum cron_result result;
	int exit_status; /* as a shell gives it, if it has `ended` */
};

struct cron_history {
	struct cron_run last, last_failure; /* a failure is any result but CRON_OK */
	int64_t failures;		    /* in the life of the stack */
};

const char *cron_result_name(enum cron_result result);
/* Such as "exited with status 3", for the caller to free. */
char *cron_run_describe(const struct cron_run *run);

/* A file that is missing or damaged gives an empty history. */
struct cron_history cron_file_load(const char *path);

/*
 * Records that a run begins. Returns the descriptor for its end, or -1 if the file cannot be made.
 */
int cron_file_begin(const char *path);
/* Records the end of that run, and closes the descriptor. */
void cron_file_end(int *file, enum cron_result result, int exit_status);
