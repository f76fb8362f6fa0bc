/* Adapts a launch's arguments to its environment, once both are known. */
#pragma once

#include "base/launch.h"
#include "spec/stack/definition.h"

/*
 * For a service with `expand`, replaces each ${NAME} in the lists of its `entrypoint` and
 * `command`, which are the launch's last arguments.
 */
void arguments_expand(const struct stack *spec, const struct service *service,
		      struct launch *launch);
/*
 * Debian's /bin/sh drops the variables whose names hold a dot or a dash. If a launch on the host's
 * /usr has one, this gives its text to Bash, which passes them on.
 */
void arguments_choose_shell(struct launch *launch);
