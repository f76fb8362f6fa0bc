/* An open pull request, wherever it is kept: on a forge, or as a branch below preview/. */
#pragma once

#include "base/json.h"

#define PULL_BRANCH_PREFIX "preview/"
/* `propose` pushes to this, followed by the name of the stack. */
#define PULL_AGENT_PREFIX "paddock/agent/"
/*
 * The head of a pull request that the forge has failed to describe. No commit has this id, so
 * it is treated like a head that has yet to arrive: its previews stay as they are.
 */
#define PULL_HEAD_UNKNOWN "0000000000000000000000000000000000000000"

enum { PULL_TITLE_MAX = 300 }; /* in bytes */

struct pull {
	char *key;	 /* an ASCII id that no other pull request ever has, in any repository */
	unsigned number; /* 0 for a branch */
	char *branch;
	char *head;
	char *actor; /* its author, such as "gitea:NAME"; NULL leaves it to the head's author */
	bool fork;
	bool unlisted_bot; /* its author is a bot that the host does not trust */
	bool may_run;	   /* it is neither of those, or a maintainer has approved this very head */
	bool awaits_approval; /* it may not run, but would if it were approved */
	char *repo;  /* which of the host's `repos` it is on; NULL for the main repository */
	char *base;  /* the branch that it is for; NULL unless a forge has told */
	char *title; /* one line, likewise. It is only shown, and pull_equal() ignores it. */
};

struct pulls {
	struct pull *items;
	size_t count;
};

void pull_copy(struct pull *copy, const struct pull *pull);
bool pull_equal(const struct pull *a, const struct pull *b);
void pull_release(struct pull *pull);
void pulls_release(struct pulls *pulls);

json_t *pull_to_json(const struct pull *pull);
int pulls_from_json(const json_t *array, struct pulls *pulls, struct error *err);
