/*
 * Errors as values.
 *
 * A function that can fail returns 0 or -1 and, on -1, fills the error it was
 * given. Each caller adds only what it alone knows; the top prints it once.
 * Every filling macro yields -1, so that it can be returned:
 *
 *	if (unit_start(host, unit, err) < 0)
 *		return error_wrap(err, "cannot start service '%s'", name);
 */
#pragma once

#include <errno.h>
#include <stdio.h>

#include "base/memory.h"

enum fault {
	FAULT_TRANSIENT, /* the machine or the network failed, so a retry may work */
	FAULT_INPUT,	 /* the same input will fail the same way */
	FAULT_MISSING,	 /* what was asked for does not exist */
	FAULT_DENIED,	 /* the caller may not do this */
	FAULT_USAGE,	 /* the command line or request is malformed */
};

enum { EXIT_USAGE = 2 };

struct error {
	enum fault kind;
	char *text;  /* lower case, no final stop; NULL while nothing has failed */
	char *place; /* "file:line:column", or NULL */
	char *hint;  /* the next step, only where it is known */
};

/* (err, kind, format, ...): replaces what the error held. */
#define error_set(...) (error_fill(__VA_ARGS__), error_result())
/* (err, code, format, ...): sets a FAULT_TRANSIENT whose text ends in strerror(code). */
#define error_code(...) (error_fill_code(__VA_ARGS__), error_result())
#define error_errno(err, ...) error_code(err, errno, __VA_ARGS__)
/* (err, format, ...): puts context in front of the text. */
#define error_wrap(...) (error_fill_context(__VA_ARGS__), error_result())
/* (err, format, ...): sets the hint. */
#define error_hint(...) (error_fill_hint(__VA_ARGS__), error_result())

void error_print(const struct error *err, FILE *to);
/* For main(): prints the error on standard error, and returns the exit status for it. */
int error_report(const struct error *err);
void error_release(struct error *err);

/*
 * Only the macros above call these. error_result() is inline so that static analysers see the -1.
 */
void error_fill(struct error *err, enum fault kind, const char *format, ...) PRINTF_LIKE(3);
void error_fill_code(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3);
void error_fill_context(struct error *err, const char *format, ...) PRINTF_LIKE(2);
void error_fill_hint(struct error *err, const char *format, ...) PRINTF_LIKE(2);
static inline int error_result(void)
{
	return -1;
}
