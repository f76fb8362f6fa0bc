/* Prints the reconciler's JSON answers as text for people. */
#pragma once

#include "cli/cli.h"

/* Prints the bytes with their control characters escaped, and `indent` after each newline. */
void show_untrusted(const struct buffer *bytes, const char *indent);
/* Prints a patch as it is, or on a terminal as above. */
void show_patch_bytes(const struct buffer *patch);

/* Prints the `errors` of a status or a plan on standard error. */
void show_errors(const json_t *report);
/* Prints the last lines that a stack logged under a label, indented, on standard error. */
void show_last_lines(const struct invocation *cli, const char *stack, const char *label,
		     int64_t since_us);
/* The same for the failed attempt that a stack's status reports, if it reports one. */
void show_excerpt(const struct invocation *cli, const json_t *stack);
/* Prints the services of a stack's status (or only the one named) as a table. */
void show_services(const json_t *stack, const char *only);

/* Prints an operation's outcome. */
void show_operation(const json_t *operation);
/*
 * For the answer to an action that starts a stack on other files: prints the action's outcome and
 * how the stack has fared, or the JSON. Returns the exit status.
 */
int show_replacement(const struct invocation *cli, const json_t *status);
/* "1.5G" and the like, for the caller to free. */
char *show_size(double bytes);
/* Whether nothing is wrong with a stack. One that waits or has expired counts as healthy. */
bool show_is_healthy(const json_t *stack);
/* Prints a healthy stack's state and URLs. `revision` is one that it is up to date with. */
void show_stack_line(const json_t *stack, const char *revision);
/* A line for each source that the stack has in another repository. */
void show_commits(const json_t *stack, const char *indent);
/* Prints the last lines of what made an operation fail, and returns its summary as the error. */
int show_failed_operation(const struct invocation *cli, const char *stack, const json_t *operation,
			  struct error *err);
/* Prints what is wrong with an unhealthy stack, and its last lines, on standard error. */
void show_failure(const struct invocation *cli, const json_t *stack);
