/*
 * The forge of one of the host's `repos`, if it has one. Each repo has its own queue, and so its
 * own token and its own wait after a rate limit. A queue that is idle has no process.
 */
#pragma once

#include "desired/context.h"
#include "forge/queue.h"

struct repo_forge {
	const char *name;
	struct remote *remote;
	struct forge_config config;
	struct forge_queue *queue; /* NULL if it has no forge */
	char *full_name;	   /* OWNER/NAME, or NULL if that is not known */
	/* It is the main repository or an earlier entry again, which has the pull requests. */
	bool is_duplicate;
	struct error troubles[TROUBLE_COUNT]; /* of the forge, of a head and of a report */

	/* The rest is only for repo_forge.c. */
	struct loop *loop;
	bool gives_password; /* git signs in with the forge's token */
	int64_t asked_ms;    /* when that token was last asked for; 0 if it is due */
};

/* `repo` is an entry of the host's `repos`. */
struct repo_forge *repo_forge_new(const struct tracker_context *context,
				  const struct repo_config *repo);
/* No callback of its queue is called any more. */
void repo_forge_free(struct repo_forge *forge);

/* The main repository's OWNER/NAME for the caller to free, or NULL. */
char *repo_forge_main_full_name(const struct setup *setup);

/* Git needs the forge's token, and the last one may be out of date. */
bool repo_forge_token_is_due(const struct repo_forge *forge);
/* Shortens the time between polls, if need be, so that a deploy finds a valid token for Git LFS. */
int64_t repo_forge_limit_interval(const struct repo_forge *forge, int64_t interval_ms);
/* As forge_queue_send(), for a request whose reply brings git's token up to date. */
void repo_forge_ask(struct repo_forge *forge, enum forge_request kind, json_t *arguments,
		    forge_done *done, void *context);
/* Call it when git was refused. The next request then gets a new token. */
void repo_forge_drop_token(struct repo_forge *forge);

/* As loop_set_trouble(), for this repo alone. It adds the repo's name to the error. */
void repo_forge_set_trouble(struct repo_forge *forge, enum trouble trouble, struct error *err);
