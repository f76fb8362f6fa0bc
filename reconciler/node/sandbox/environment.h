/* The environment of a command in a sandbox. */
#pragma once

#include "model/image.h"
#include "node/sandbox/command.h"
#include "node/systemd/host.h"

/* Adds each variable as NAME=VALUE. The stack's secrets are among them, as published. `image` may
 * be NULL. */
int environment_build(const struct host *host, const struct sandbox_command *command,
		      const struct image *image, struct strings *into, struct error *err);
/* The same for a build, which learns nothing of its stack. */
void environment_of_build(const struct build *build, struct strings *into);
