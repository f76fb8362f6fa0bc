/* The log of a long-running program: one line for each message, on standard error. */
#pragma once

#include "base/error.h"

void log_info(const char *format, ...) PRINTF_LIKE(1);
void log_warning(const char *format, ...) PRINTF_LIKE(1);
/* Logs an error that does not end the program, and clears it. */
void log_error(struct error *err);
