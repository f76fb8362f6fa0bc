/* The rules for names and paths in a spec. A failure is FAULT_INPUT. */
#pragma once

#include "base/error.h"

/* The same rules for JSON Schema. */
#define NAME_PATTERN "^(?!.*--)[a-z][a-z0-9-]{0,39}$"
#define STACK_NAME_PATTERN "^(?!pr-)(?!.*--)[a-z][a-z0-9-]{0,39}$"

/* Of a stack, a service or a check. Such a name is safe in a unit, a path and a host name. */
int name_check(const char *name, struct error *err);

/* Whether the text is safe as an argument of git: one line that cannot be taken for an option. */
bool name_is_operand(const char *text);
/* The same, and it keeps the rules of git-check-ref-format(1). */
bool name_is_ref(const char *name);

/* Both rewrite the path without `.` and spare slashes, and refuse `..` in it. */
int refine_path(char **path, struct error *err);
/* From the top of a repository, which itself is ".". */
int refine_repository_path(char **path, struct error *err);
