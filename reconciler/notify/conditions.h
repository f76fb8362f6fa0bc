/* What a status says about each kind of trouble that people are told of. It does no I/O. */
#pragma once

#include "model/record.h"
#include "notify/notification.h"
#include "spec/yaml/problem.h"

enum verdict {
	VERDICT_OPEN, /* the status does not tell, as during an update */
	VERDICT_TROUBLE,
	VERDICT_WELL,
};

struct condition {
	enum event event; /* the one that its trouble is sent as */
	char *service;	  /* NULL for a condition of the whole stack */
	bool of_upkeep;	  /* it is about keeping a release running that has been ready */
	enum verdict verdict;
	char *message;	     /* NULL while the verdict is open */
	char *culprit;	     /* the label in the logs of what failed, or NULL */
	int64_t failed_runs; /* of a cron service, in the life of its stack */
};

struct conditions {
	struct condition *items;
	size_t count;
	bool complete; /* what is not listed has been removed */
};

/* What the status of a stack leaves out, or hides behind its one phase. It borrows everything. */
struct background {
	const struct record *record; /* NULL if there is none */
	bool update_failed; /* the record is back on the release before the one that Git asks for */
	const char *untried_commit; /* if a later commit than the failed one asks for it; or NULL */
	bool stale;		    /* systemd has yet to tell what runs */
};

/* Takes an item of `stacks` in the status, or NULL for a stack that is gone. */
void conditions_of_stack(const json_t *stack, const struct background *background,
			 struct conditions *conditions);
/* Takes the problems of the main branch. */
void conditions_of_specs(const struct problems *problems, struct conditions *conditions);
void conditions_release(struct conditions *conditions);
