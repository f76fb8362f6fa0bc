/* Inside a forge: what its kinds differ in, and the calls of the API that they share. */
#pragma once

#include "forge/forge.h"
#include "forge/http.h"
#include "spec/host/forge_config.h"

struct merge_method {
	const char *name;
	const char *setting; /* the repository's flag that allows it */
	bool keeps_head;     /* the pull request's own commits reach the branch */
};

struct dialect {
	const char *name;
	const char *git_user;
	const char *const *headers; /* ended by NULL */
	const char *page_parameter;
	size_t page_size;
	int64_t write_gap_ms;
	const char *state_key; /* of a commit status, when it is read */
	/* How a pull request is merged: the HTTP method, and the keys of the request. */
	const char *merge_verb, *merge_method_key, *merge_head_key;
	const struct merge_method *merge_methods; /* by preference, ended by a zeroed one */
	/* What to do about a 401, a 403 and a 404. */
	const char *unauthorized_hint, *forbidden_hint, *missing_hint;

	/* Fills in the forge's `token`. */
	int (*sign_in)(struct forge *forge, struct error *err);
	/* Fills in its `login`. NULL if signing in does that. */
	int (*identify)(struct forge *forge, struct error *err);
};

extern const struct dialect dialect_github, dialect_gitea;

/* A rate limit that has been reached. */
struct rate_limit {
	int64_t until_ms; /* on the monotonic clock */
	int64_t times;	  /* in a row */
};

struct forge {
	struct forge_config config;
	const struct dialect *dialect;
	struct http *http; /* NULL until the first request */

	/* The rest is its memory. */
	char *token;
	int64_t renew_at, expires_at;	     /* 0 for a token that lasts */
	char *login;			     /* the author of Paddock's comments */
	int64_t new_until_ms, next_write_ms; /* on the monotonic clock */
	/* GitHub counts what an App asks with its JWT apart from what its tokens ask. */
	struct rate_limit token_limit, app_limit;
	json_t *listing; /* what the last list of pull requests learnt */
};

struct call {
	const char *method; /* NULL is GET */
	const char *path;   /* below the API if it starts with a slash, else below the repository */
	const json_t *body;
	const char *bearer;   /* NULL for Paddock's own token, which is renewed as needed */
	bool as_app;	      /* the bearer is the App's JWT */
	int64_t new_until_ms; /* until then, a refusal of the bearer is tried again */
	const char *etag;

	struct http_reply reply;
	json_t *result; /* NULL after 204 or 304 */
	char *moved_to; /* the path below the API that it was redirected to, or NULL */
};

/* Succeeds on 2xx, and on 304 to an `etag`. 404 is FAULT_MISSING; 401 and 403 FAULT_DENIED. */
int call_make(struct forge *forge, struct call *call, struct error *err);
void call_release(struct call *call);
/* Whether the body of the reply holds the words, in any case. */
bool call_reply_mentions(const struct call *call, const char *words);

/* Whether the text can be a token: visible ASCII, so that it stays within its header. */
bool is_token(const char *text);
