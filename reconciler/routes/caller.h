/* Who is asking, and what they may touch. */
#pragma once

#include <sys/socket.h>

#include "api/messages.h"
#include "routes/parts.h"

enum access {
	ACCESS_ROOT,   /* root on the socket; first, so that a route which names no level gets it */
	ACCESS_ADMIN,  /* root, or an administrator's key */
	ACCESS_OWNER,  /* those, or the key that requested the stack in the path */
	ACCESS_INSIDE, /* those, or that stack itself */
	ACCESS_KEY,    /* root or any key; the handler decides the rest */
	ACCESS_KNOWN,  /* those, or any stack */
	ACCESS_SIGNED, /* whoever signs the body with the webhook secret */
	ACCESS_OPEN,   /* anyone */
};

/* Zeroed is a stranger. */
struct caller {
	char *actor; /* as the audit trail names them */
	bool root, admin;
	char *key_id;		/* for a key */
	struct strings parents; /* of that key */
	char *incarnation;	/* for a stack */
};

/*
 * `peer` is the kernel's word, on the two Unix sockets. `authorization` is that
 * header or NULL; where it is given, even root is no more than its key.
 */
int caller_identify(const struct route_parts *parts, enum entrance entrance,
		    const struct ucred *peer, const char *authorization, struct caller *caller,
		    struct error *err);
/* Fails once the caller's key has been revoked. */
int caller_confirm(const struct route_parts *parts, const struct caller *caller, struct error *err);
void caller_release(struct caller *caller);

/* The refusal is the same whether or not `stack`, which may be NULL, exists. */
int caller_check(const struct route_parts *parts, const struct caller *caller, enum access access,
		 const char *stack, struct error *err);

/*
 * What the caller may see of a result, for the caller of this function to free. For
 * all but administrators, a status loses the host, its errors and others' stacks.
 */
json_t *caller_view(const struct route_parts *parts, const struct caller *caller,
		    const json_t *result);
