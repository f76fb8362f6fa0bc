/* Authentication and authorisation: who has made a call, and what they may do and see. */
#pragma once

#include <sys/socket.h>

#include "api/messages.h"
#include "routes/parts.h"
#include "routes/signin/person_role.h"

enum access {
	ACCESS_ROOT,  /* root on the socket; first, so that a route which names no level gets it */
	ACCESS_ADMIN, /* root, or an administrator's key */
	ACCESS_OWNER, /* those, or the key that requested the stack in the path */
	ACCESS_DEVELOPER, /* those, or a developer's key if that is a preview of its parent */
	ACCESS_INSIDE,	  /* those, or that stack itself */
	ACCESS_VIEWER,	  /* those, or a viewer's key that covers the stack */
	ACCESS_KEY,	  /* root or any key; the handler decides the rest */
	ACCESS_KNOWN,	  /* root, any key, or any stack */
	ACCESS_SIGNED,	  /* whoever signs the body with the webhook secret */
	ACCESS_OPEN,	  /* anyone */
};

/* A zeroed caller is anonymous. */
struct caller {
	char *actor; /* as the audit trail names them */
	bool root;
	bool admin; /* also of a person with that role, who still has only the routes for people */
	char *key_id;	      /* for a key */
	struct rights rights; /* of that key */
	int64_t expires;      /* when that key does; 0 is never */
	char *incarnation;    /* for a stack */
	char *session_id;     /* for a person */
	enum person_role person;
};

/*
 * `peer` is what the kernel reports, on the two Unix sockets. `authorization` is that header, or
 * NULL. If root sends a token, it has only the rights of that token's key.
 */
int caller_identify(const struct route_parts *parts, enum entrance entrance,
		    const struct ucred *peer, const char *authorization, struct caller *caller,
		    struct error *err);
/*
 * For a client that is set up with one fixed header, in which a token would soon expire: the header
 * may also hold the API key itself. Root needs one of the two as well.
 */
int caller_identify_key(const struct route_parts *parts, const char *authorization,
			struct caller *caller, struct error *err);
/*
 * Fails with FAULT_DENIED once the caller's key or session has ended. For a person it also fails,
 * with FAULT_TRANSIENT, while the forge is silent, or if the role has been lowered since the call
 * began.
 */
int caller_confirm(const struct route_parts *parts, const struct caller *caller, struct error *err);
/* Gives a person the role that their session has now. */
void caller_renew_role(const struct route_parts *parts, struct caller *caller);
void caller_release(struct caller *caller);

/* The refusal is the same whether or not `stack`, which may be NULL, exists. */
int caller_check(const struct route_parts *parts, const struct caller *caller, enum access access,
		 const char *stack, struct error *err);
/* The same, but it also admits the key whose stack was the last with that name, and has ended. */
int caller_check_logs(const struct route_parts *parts, const struct caller *caller,
		      enum access access, const char *stack, struct error *err);

/* Whether the stack comes from a pull request, or from a preview/ branch. Takes NULL. */
bool stack_is_preview(const struct route_parts *parts, const char *stack);

/* Refuses a caller who may request no stack at all. */
int caller_check_requests(const struct caller *caller, struct error *err);
/* Refuses a workflow that the caller's key was not given. */
int caller_check_workflow(const struct caller *caller, const char *workflow, struct error *err);
/* A person, or a viewer's key without parents, sees every stack and the logs of ended ones. */
bool caller_sees_all(const struct caller *caller);

/*
 * Returns a new reference to what the caller may see of a result. For all but administrators and
 * people, a status is stripped of the host's details, its errors and the stacks of others.
 */
json_t *caller_view(const struct route_parts *parts, const struct caller *caller,
		    const json_t *result);
