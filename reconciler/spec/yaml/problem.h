/* What is wrong with a file that a user wrote, and where. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* For text that a stack has through `extends`: where that is written. Zeroed for other text. */
struct inherited_at {
	unsigned depth; /* how many `extends` lead to its document */
	unsigned line, column;
};

struct problem {
	char *file;
	unsigned line, column; /* from 1 */
	char *message;
	char *hint; /* or NULL */
	struct inherited_at inherited;
};

struct problems {
	struct problem *items;
	size_t count;
};

/* Returns the new problem, so that the caller can give it a hint. */
struct problem *problems_add(struct problems *problems, const char *file, unsigned line,
			     unsigned column, const char *format, ...) PRINTF_LIKE(5);
void problems_extend(struct problems *problems, const struct problems *more);
/* By file and position. */
void problems_sort(struct problems *problems);
/* Sorts them, and keeps only the first of those with the same place and message. */
void problems_sort_unique(struct problems *problems);
/* Drops all but the first `max`, and adds a problem that says so. */
void problems_truncate(struct problems *problems, size_t max);
void problems_release(struct problems *problems);

/* An array of {file, line, column, message, hint}. */
json_t *problems_to_json(const struct problems *problems);
void problems_from_json(const json_t *array, struct problems *into);
/* Each as error_print() would. */
void problems_print(const struct problems *problems, FILE *to);
/* The same, with "warning:" in place of "error:". */
void problems_print_warnings(const struct problems *warnings, FILE *to);
/* Fills the error with FAULT_INPUT and the problem's message, place and hint. Returns -1. */
int problem_to_error(const struct problem *problem, struct error *err);
