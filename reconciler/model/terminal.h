/* The terminal that a caller wants for a command, as the API takes it. */
#pragma once

#include <termios.h>

#include "base/json.h"

struct terminal {
	bool wanted;
	uint16_t rows, columns; /* 0 if unknown */
	bool separate_stderr;	/* standard error is a pipe, and not the terminal */
	/* What it starts with; NULL for the kernel's defaults. The API does not carry these. */
	const struct termios *modes;
};

/* Reads the member "terminal" of a request, which may be absent. A failure is FAULT_USAGE. */
int terminal_from_request(const json_t *request, struct terminal *terminal, struct error *err);
/* Sets that member, if a terminal is wanted. */
void terminal_add_to_request(const struct terminal *terminal, json_t *request);
