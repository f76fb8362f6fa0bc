/* The input of an import, apart from the text of the Compose file. */
#pragma once

enum compose_path {
	COMPOSE_PATH_FILE,
	COMPOSE_PATH_DIRECTORY,
	COMPOSE_PATH_ABSENT,  /* or ignored by Git, so that no commit will have it */
	COMPOSE_PATH_FOREIGN, /* what no source can hold, such as a link or a submodule */
};

struct compose_query {
	const char *file;      /* as the notes call it */
	const char *directory; /* that relative paths start from; absolute */
	const char *top;       /* of the checkout; absolute */
	const char *name;      /* a valid one for the stack; NULL takes the project's */
	/* Tells what is at a path below `top`. Tests pass a function that needs no disk. */
	enum compose_path (*path_kind)(const char *top, const char *path);
};
