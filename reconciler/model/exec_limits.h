/* The bounds on a command that is run in a stack through the API. */
#pragma once

enum {
	EXEC_INPUT_MAX = 1 << 20,
	EXEC_OUTPUT_MAX = 1 << 20, /* of each stream */
};
