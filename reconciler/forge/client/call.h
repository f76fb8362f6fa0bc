/*
 * One call of a forge's REST API, with signing in, redirects, rate limits and the explanation of
 * a refusal. The APIs of GitHub and Gitea are so alike that a dialect holds all their differences.
 */
#pragma once

#include "forge/client/forge.h"

struct merge_method {
	const char *name;
	const char *setting; /* the repository's flag that allows it */
	bool keeps_head;     /* the pull request's own commits reach the branch */
};

struct dialect {
	const char *const *headers; /* ended by NULL */
	const char *page_parameter; /* the name of the page's size in a query */
	size_t page_size;
	int64_t write_gap_ms;  /* the least time between two writes */
	const char *state_key; /* where a commit status has its state, when it is read */
	/* It may refuse to tell a reviewer's permission, but marks the reviews that count. */
	bool marks_official_reviews;
	const char *ref_path; /* below it, a prefix lists the refs that start with that */
	/* How a pull request is merged: the HTTP method, and the keys of the request. */
	const char *merge_verb, *merge_method_key, *merge_head_key;
	const struct merge_method *merge_methods; /* by preference, ended by a zeroed one */
	/* What to do about a 401, a 403 and a 404. */
	const char *unauthorized_hint, *forbidden_hint, *missing_hint;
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
