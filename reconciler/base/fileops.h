/*
 * What paddock-fileops (helpers/fileops/), which runs in a stack's sandbox, and its callers have
 * agreed on. Its answers are fields that each end in a NUL, with numbers in decimal:
 *
 *	arguments			input		answer
 *	read PATH OFFSET LIMIT				SIZE TRUNCATED, and then the bytes
 *	write PATH			the bytes
 *	edit PATH OLD_SIZE one|all	old, then new	REPLACED
 *	list PATH DEPTH LIMIT				TRUNCATED SKIPPED [PATH TYPE SIZE]...
 *	search PATH PATTERN GLOB LIMIT			TRUNCATED SKIPPED [PATH LINE CUT TEXT]...
 *	copy-in PATH TOP_NAME		a tar archive
 *	copy-out PATH					a tar archive, in place of fields
 *
 * After a copy, its standard error has a line such as "2 files, 80 bytes", and then any warnings.
 * If it fails, it prints the error's text on one line of standard error, and any hint on the next.
 * They go on the audit trail, so they quote neither a file's contents nor a pattern.
 */
#pragma once

#include "base/launch.h"

#define FILEOPS_PROGRAM LAUNCH_HELPERS "/paddock-fileops"

enum {
	/* After a failure, the exit status is this plus the error's `enum fault`. */
	FILEOPS_EXIT_FAULT = 10,
	FILEOPS_READ_MAX = 8 << 20,
	FILEOPS_ANSWER_MAX = FILEOPS_READ_MAX + 64,
};
