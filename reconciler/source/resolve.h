/* Turns all the spec files of one repository into its stacks, under the rules that span files. */
#pragma once

#include "model/desired.h"
#include "source/spec_file.h"

struct resolve_query {
	const struct map *files;	  /* path -> struct spec_file, after extends_apply() */
	const char *directory;		  /* of the specs */
	const struct pairs *incumbents;	  /* as in struct source_query */
	const struct host_limits *limits; /* or NULL */
	/* As source_locate(). */
	int (*locate)(const void *context, const struct source *source,
		      struct release_sources *found, struct error *err);
	const void *context;
};

/* Adds a release for each valid stack, and every problem, sorted. */
int resolve_files(const struct resolve_query *query, struct desired *desired, struct error *err);
