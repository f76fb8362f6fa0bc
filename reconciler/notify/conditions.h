/* What a status says about each kind of trouble that people are told of. It does no I/O. */
#pragma once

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
	enum verdict verdict;
	char *message; /* NULL while the verdict is open */
	char *culprit; /* the label in the logs of what failed, or NULL */
};

struct conditions {
	struct condition *items;
	size_t count;
	bool complete; /* what is not listed has been removed */
};

/* Takes an item of `stacks` in the status, or NULL for a stack that is gone. */
void conditions_of_stack(const json_t *stack, struct conditions *conditions);
/* Takes the problems of the main branch. */
void conditions_of_specs(const struct problems *problems, struct conditions *conditions);
void conditions_release(struct conditions *conditions);
