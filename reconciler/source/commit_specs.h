/* Reads the spec files of a commit, through a cache of parsed files. */
#pragma once

#include "git/repo.h"
#include "source/locate.h"
#include "source/spec_file.h"

/* Parsed spec files by blob id, so that a read costs what changed. */
struct source_cache;

struct source_cache *source_cache_new(void);
void source_cache_free(struct source_cache *cache);
DEFINE_OWNED(source_cache)

struct source_query {
	const char *commit;
	const char *directory;		  /* of the specs; a commit without it declares nothing */
	const struct pairs *incumbents;	  /* see source/incumbents.h; or NULL */
	const struct host_limits *limits; /* or NULL, away from a host */
	struct source_cache *cache;	  /* or NULL */
	const struct recorded_stacks *recorded;	    /* to find renames in the history; or NULL */
	const struct pairs *pins;		    /* as in struct locator */
	struct signature_checks *checks;	    /* likewise */
	const struct source_validation *validation; /* likewise */
};

/* The spec files of a commit that is known to exist, with `extends` resolved. */
int source_read_files(struct repo *repo, const struct source_query *query, struct spec_files *files,
		      struct error *err);
