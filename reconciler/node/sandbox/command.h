/* What is to run in a stack's sandbox. */
#pragma once

#include "model/record.h"

struct sandbox_command {
	const struct record *record;
	const struct service *service; /* whose environment and workdir; NULL: the stack's */
	unsigned replica;
	unsigned port;		    /* the instance's own, if the service overlaps; otherwise 0 */
	const struct strings *argv; /* empty for what the service's image runs */
	const struct pairs *env;    /* laid over everything else, or NULL */
	const char *cwd;	    /* see struct exec_command */
	const char *source;	    /* as storage_source_path() gives it */
	bool root;		    /* even if the service does not have `user: root` */
	bool isolated;		    /* see struct task_request */
};

static inline bool command_is_root(const struct sandbox_command *command)
{
	return command->root || (command->service && command->service->root);
}
