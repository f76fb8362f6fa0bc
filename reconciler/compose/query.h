/* The input of an import, apart from the text of the first Compose file. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/strings.h"

enum compose_path {
	COMPOSE_PATH_FILE,
	COMPOSE_PATH_DIRECTORY,
	COMPOSE_PATH_ABSENT,  /* or a directory of which no commit will have any content */
	COMPOSE_PATH_FOREIGN, /* what no source can hold, such as a link or an ignored file */
};

struct compose_query {
	const char *file;	  /* as the notes call it */
	const char *directory;	  /* that relative paths start from; absolute */
	const char *top;	  /* of the checkout; absolute */
	const char *name;	  /* a valid one for the stack; NULL takes the project's */
	struct strings overrides; /* the Compose files to lay over the first; absolute */
	struct strings profiles;  /* that are active */

	/* Tests pass functions that need no disk. The first tells what is at a path below `top`. */
	enum compose_path (*path_kind)(const char *top, const char *path);
	/* Takes an absolute path. FAULT_MISSING if there is no such file. */
	int (*read_file)(const char *path, struct buffer *contents, struct error *err);
};
