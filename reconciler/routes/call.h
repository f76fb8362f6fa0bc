/* One HTTP request, as a route sees it. */
#pragma once

#include "routes/caller.h"

struct call {
	const struct route_parts *parts;
	const char *parameter;	 /* the part of the path that the route leaves open, or NULL */
	enum action_kind action; /* from the route's row */
	/* An object: the JSON that was sent, a GET's query, or a webhook's {opening}. */
	const json_t *body;
	const struct caller *caller; /* lasts until the reply */
	const char *actor;	     /* the caller's; NULL on a route that is signed or open */
	pid_t pid;		     /* of the caller, or 0 */
	struct reply reply;	     /* a result that is a string is sent as plain text */
};

/* Returns 0 if it has replied or will, and otherwise -1 with the error to reply with. */
typedef int route_handler(const struct call *call, struct error *err);

/* A member of the body that must be a string. */
int call_need_text(const struct call *call, const char *key, const char **text, struct error *err);
/* The same, except that absent or null leaves NULL. */
int call_allow_text(const struct call *call, const char *key, const char **text, struct error *err);
/* These four leave what is there if the member is absent or null. */
int call_allow_flag(const struct call *call, const char *key, bool *flag, struct error *err);
int call_allow_strings(const struct call *call, const char *key, struct strings *into,
		       struct error *err);
/* Text such as "90s", from 1s to `max_s`. */
int call_allow_duration(const struct call *call, const char *key, int64_t max_s, int64_t *seconds,
			struct error *err);
/* Digits, as a query gives them, from 1 to `max`. */
int call_allow_count(const struct call *call, const char *key, uint64_t max, uint64_t *count,
		     struct error *err);

/* Leaves the answer to a deputy of that kind (see node/apply/deputy.h). Takes the arguments. */
int call_delegate(const struct call *call, const char *kind, json_t *arguments, struct error *err);
