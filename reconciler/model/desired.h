/*
 * The desired state: the stacks that Git declares. Where nothing could be read there is no `struct
 * desired` at all, so a failed read cannot be mistaken for an empty repository.
 */
#pragma once

#include "model/release.h"
#include "spec/yaml/problem.h"

struct desired {
	char *revision;		  /* NULL for loose files */
	char *actor;		  /* "git:" and the commit's author */
	struct pairs authors;	  /* commit -> its author, for the sources in other repositories */
	struct map releases;	  /* stack name -> struct release, for each valid stack */
	struct problems problems; /* while there are any, `releases` may be incomplete */

	/*
	 * Stack name -> struct stack, for each stack of the branch that is no child. It is there
	 * for what it allows its children, and so also if the rest of its spec is refused.
	 */
	struct map parents;
	bool knows_parents;   /* every file could be read, so a name that `parents` lacks is gone */
	struct pairs renames; /* name -> an earlier name that only the branch's history tells of */
	bool knows_pulls;     /* the main repository's open pull requests have been listed */
	struct strings listed_repos; /* those of the host's `repos` of which the same holds */
	struct strings unsure;	     /* keys of pull requests and requests that could not be read */

	struct pairs allows; /* see model/known_allows.h */
	/* On a host with a front: the stacks that say `access: team`, and have no release. */
	struct strings invalid_team_stacks;
	/* "STACK/SERVICE" -> its port, for what links may lead to. Only readers have it. */
	struct pairs link_ports;
};

struct desired *desired_new(const char *revision, const char *actor);
struct desired *desired_copy(const struct desired *desired);
void desired_free(struct desired *desired);
DEFINE_OWNED(desired)

/* The open pull requests of that repo, or with NULL of the main repository, have been listed. */
bool desired_knows_pulls(const struct desired *desired, const char *repo);
/* All of that origin could be read, so a stack of it that `releases` lacks is really gone. */
bool desired_is_complete(const struct desired *desired, const struct origin *origin);
