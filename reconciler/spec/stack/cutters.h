/* How each grant is cut down to a stack's bounds. bounds.c says which key each function is for. */
#pragma once

#include "spec/stack/cuts.h"
#include "spec/stack/host_limits.h"
#include "spec/stack/stack.h"

/* Its pointers refer into the stack or the `children` that it was made from. */
struct bounds {
	const char *parent;	      /* the parent that sets them; NULL if the host does */
	const struct stack *declared; /* set if they are what the stack itself declares today */
	int64_t max_ttl_s;	      /* or 0 */
	struct capacity capacity;
	const struct strings *egress;
	const struct gateways *gateways; /* NULL allows those that `egress` covers */
	const struct stack *builder;	 /* a build may also reach what its builds may; or NULL */
	const struct strings *secrets;	 /* of kind host; NULL allows all */
	const struct strings
		*links; /* as `children.links`; NULL allows all, or what `declared` has */
	const struct links *parents_links; /* which `links` may name; or NULL */
	const struct pairs *github;	   /* NULL allows all */
	const struct strings *etc;	   /* NULL allows all */
	bool root;			   /* every service may be root */
	const struct stack *namesakes;	   /* or else those that are root in this one; or NULL */
	const enum audience *access; /* what replaces that of a public stack; NULL allows public */
	const struct host_limits *host; /* set if they are the host's limits */
};

struct cutter {
	const struct bounds *bounds;
	struct cuts *cuts;
	bool dry_run; /* the cuts are listed, and the stack is left as it is */
};

void cut_ttl(const struct cutter *cutter, struct stack *draft);
void cut_capacity(const struct cutter *cutter, struct stack *draft);
void cut_service_capacity(const struct cutter *cutter, struct stack *draft);
void cut_egress(const struct cutter *cutter, struct stack *draft);
void cut_build_egress(const struct cutter *cutter, struct stack *draft);
void cut_service_build_egress(const struct cutter *cutter, struct stack *draft);
void cut_gateways(const struct cutter *cutter, struct stack *draft);
void cut_secrets(const struct cutter *cutter, struct stack *draft);
void cut_links(const struct cutter *cutter, struct stack *draft);
void cut_service_allow(const struct cutter *cutter, struct stack *draft);
void cut_github(const struct cutter *cutter, struct stack *draft);
void cut_control(const struct cutter *cutter, struct stack *draft);
void cut_etc(const struct cutter *cutter, struct stack *draft);
void cut_service_user(const struct cutter *cutter, struct stack *draft);
void cut_service_dockerfile(const struct cutter *cutter, struct stack *draft);
void cut_children_ttl(const struct cutter *cutter, struct stack *draft);
void cut_children_capacity(const struct cutter *cutter, struct stack *draft);
void cut_children_egress(const struct cutter *cutter, struct stack *draft);
void cut_children_gateways(const struct cutter *cutter, struct stack *draft);
void cut_children_root(const struct cutter *cutter, struct stack *draft);

/* Lists each image that the limit does not allow, and changes nothing. */
void cutter_check_images(const struct cutter *cutter, const struct strings *limit,
			 const struct stack *draft);
