/* The reconciler's answers, put into words. */
#pragma once

#include "cli/cli.h"

/* Prints the `errors` of a status or a plan on standard error. */
void show_errors(const json_t *report);
/* Prints the last lines that a stack logged under a label, indented, on standard error. */
void show_last_lines(const struct invocation *call, const char *stack, const char *label,
		     int64_t since_us);
/* The same for the attempt whose failure a stack's status tells of, if it tells of one. */
void show_excerpt(const struct invocation *call, const json_t *stack);
/* Prints the services of a stack's status (or only the one named) as a table. */
void show_services(const json_t *stack, const char *only);

/* Prints an operation's outcome. */
void show_operation(const json_t *operation);
/* Whether a stack's status is as it should be, which waiting and having expired are too. */
bool show_is_well(const json_t *stack);
/* Prints how such a stack stands, and its URLs. `revision` is one that it is up to date with. */
void show_stack_line(const json_t *stack, const char *revision);
/* Prints what is wrong with any other, and its last lines, on standard error. */
void show_failure(const struct invocation *call, const json_t *stack);
