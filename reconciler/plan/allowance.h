/*
 * A stack's allowance is the most that it may have at this moment: its grants, its caps and its
 * `ttl`. It is worked out from the current main branch and host file, is never stored, and applies
 * to whichever release of the stack runs.
 */
#pragma once

#include "plan/plan.h"
#include "spec/stack/bounds.h"

/* Every pointer is borrowed from the situation. */
struct allowance {
	const struct host_limits *limits; /* NULL if there is no host */
	/*
	 * The `children` of the parent, or of the host for a preview or a request without one. It
	 * is NULL for a stack that is nobody's child, and while the parent's spec is unreadable or
	 * gone.
	 */
	const struct children *children;
	struct bounds bounds; /* that its parent or the host sets; all zero if there are none */
	const struct release *declared; /* what the stack itself declares today, or NULL */
	/* Without `declared`: what is known of its `allow` (model/known_allows.h), or NULL. */
	const struct pairs *allows;
	const char *stack; /* its name there */
	bool says_team;	   /* its spec on the main branch is invalid, but has `access: team` */
};

struct allowance allowance_of(const struct situation *situation, const struct record *record);

/* The release cut down to the allowance, for the caller to free; or NULL if it is within it. */
struct release *allowance_cut(const struct allowance *allowance, const struct release *release);
/* An image cannot be cut out of a release, since its service would then run something else. */
bool allowance_has_image(const struct allowance *allowance, const char *reference);
/*
 * Whether a command may run as root in the release, for a service or (NULL) the stack itself.
 * A refusal is FAULT_DENIED, or FAULT_TRANSIENT while the parent's spec cannot be read.
 */
int allowance_check_root(const struct allowance *allowance, const struct release *release,
			 const char *service, struct error *err);
