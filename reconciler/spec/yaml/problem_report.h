/* Collecting the problems of one file while it is read. */
#pragma once

#include "spec/yaml/problem.h"

struct position {
	unsigned line, column; /* from 1 */
	struct inherited_at inherited;
};

/* How much is checked of a document, which may be only a part of a stack. */
enum checks {
	CHECK_ALL,
	CHECK_CONFLICTS, /* no key is called missing */
	CHECK_VALUES,	 /* nor are keys that can be merged held against each other */
};

struct report {
	const char *file;
	struct problems *problems; /* receives the first LIMIT_PROBLEMS */
	size_t count;		   /* of all that were found */
	struct problems *warnings; /* receives the first LIMIT_PROBLEMS; NULL drops them all */
	enum checks checks;
};

/* Both return -1. The hint goes to the problem that was reported last. */
int report_at(struct report *report, struct position at, const char *format, ...) PRINTF_LIKE(3);
int report_hint(struct report *report, const char *format, ...) PRINTF_LIKE(2);
/* Notes something that is valid, but probably a mistake. */
void report_warning(struct report *report, struct position at, const char *message,
		    const char *hint);
/* Reports an error's text and hint. Returns -1. */
int report_error(struct report *report, struct position at, const struct error *err);
/* Hints at the name that the word misspells. False if there is none. */
bool report_suggest(struct report *report, const char *word, const struct strings *names);
