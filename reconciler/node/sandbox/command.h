/* What a unit is to run in a stack's sandbox. */
#pragma once

#include "model/record.h"

struct sandbox_command {
	const struct record *record;
	const struct service *service; /* whose environment and workdir; NULL: the stack's */
	unsigned replica;
	const struct strings *argv; /* empty for what the service's image runs */
	const struct pairs *env;    /* laid over everything else, or NULL */
	const char *source;	    /* as storage_source_path() gives it */
	const char *label;	    /* for the log, or NULL */
	const char *slice;	    /* one inside the stack's, or NULL */
	bool isolated;		    /* see struct task_request */
};
