/* The project's name, and the other variables that Compose has without any file setting them. */
#pragma once

#include "compose/project.h"

/* Adds those variables to the project. Returns a valid name for its stack, for the caller to free.
 */
char *name_project(struct project *project);
