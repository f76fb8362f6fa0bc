/* Names a stack's source: the directory of a commit that it sees at /src. */
#pragma once

#include "git/repo.h"

/* A submodule, as the commit that holds it describes it. None of this is trusted. */
struct submodule {
	const char *path; /* from the top of the source's own repository */
	const char *url;  /* as .gitmodules has it; it may hold a password */
	const char *commit;
	const char *superproject; /* which of the host's `repos` holds it; NULL is the main one */
};

struct submodule_finder {
	/*
	 * Gives a mirror that has the commit, which stays the finder's, and its name, which the
	 * caller frees. If it leaves both NULL, the submodule's files are not looked at.
	 */
	int (*find)(void *context, const struct submodule *submodule, struct repo **mirror,
		    char **name, struct error *err);
	void *context;
};

struct repo_source {
	const char *commit;
	const char *directory;
	const char *left_out; /* the specs' directory: editing a spec must not change a source */
	const char *repo;     /* which of the host's `repos` has the commit; NULL is the main one */
	struct submodule_finder submodules; /* without one, no submodule is entered */
	const char *lfs_objects;	    /* the directory with each lfs_object_name() */
};
