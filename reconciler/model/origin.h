/* Where a stack was declared. Zeroed is the main branch. */
#pragma once

#include "model/codec.h"

enum origin_kind { ORIGIN_MAIN, ORIGIN_PULL, ORIGIN_REQUEST };

struct origin {
	enum origin_kind kind;
	char *key;	 /* a pull request's key, or a request's id */
	unsigned number; /* of the pull request; 0 for a preview/ branch */
	char *branch;
	char *actor;   /* who declared it */
	char *api_key; /* the id of the key that requested it, or NULL */
	char *basis;   /* the commit of the main branch from which it inherits its parent's spec */

	/* Both are NULL, except for a pull request on one of the host's `repos`. */
	char *repo;
	char *head;
};

/* The same place, whatever has been pushed there since. */
bool origin_equal(const struct origin *a, const struct origin *b);
/*
 * "pull request 12" or "branch preview/x", and then "of repo 'api'" unless it is on the main
 * repository. The caller frees it. Only for ORIGIN_PULL.
 */
char *origin_describe(const struct origin *origin);
/* Adds the audit trailers that tell of it. */
void origin_trailers(const struct origin *origin, struct pairs *trailers);

void origin_copy(struct origin *copy, const struct origin *origin);
void origin_release(struct origin *origin);

extern const struct codec codec_origin;
