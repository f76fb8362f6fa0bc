/* The environment variables of a command in a sandbox. */
#pragma once

#include "model/image.h"
#include "node/sandbox/command.h"
#include "node/systemd/host.h"

/* Adds each variable as NAME=VALUE, the stack's secrets included. `image` may be NULL. */
int environment_build(const struct host *host, const struct sandbox_command *command,
		      const struct image *image, struct strings *into, struct error *err);
/* The same for a build, whose variables say nothing about its stack. It has these secrets. */
void environment_of_build(const struct build *build, const struct pairs *secrets,
			  struct strings *into);
