/* A command in a spec: text for the shell, or a list of arguments. */
#pragma once

#include "base/strings.h"

struct command {
	struct strings argv; /* empty if there is no command; a string became /bin/sh -c TEXT */
	bool shell;	     /* it was written as a string */
};

struct type;

extern const struct type type_command; /* struct command */
