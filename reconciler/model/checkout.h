/*
 * A requested stack may have a checkout: a clone of its sources' repository, which it sees at
 * /repo. Each /src is then a directory of that clone, and not a copy of its own.
 */
#pragma once

#include "model/layout.h"
#include "model/release.h"

/* Inside the sandbox. */
#define CHECKOUT_MOUNT "/repo"
/* Below the checkout: a directory with a `git` that also works from /src. */
#define CHECKOUT_PROGRAMS ".git/paddock"
/* Below the incarnation's directory. Whatever keeps or replaces the sources does so with it too. */
#define STACK_CHECKOUT STACK_SOURCES "/checkout"

/*
 * Git sees no change to the checkout's LFS files or within its submodules. This shell command
 * prints a line with a checksum for each of those, and CHECKOUT_SUMS has what it printed at first.
 */
#define CHECKOUT_SUMS_COMMAND \
	"{ git ls-files -zt | sed -nz 's,^S ,./,p' | xargs -0r cksum\n" \
	"git ls-files -zs | sed -nz 's,^160000 [^\\t]*\\t,./,p' | xargs -0rn1 sh -c " \
	"'echo \"$(find \"$0\" -type f -exec cksum {} + | sort | cksum) $0\"'; } 2>&1"
#define CHECKOUT_SUMS ".git/paddock-sums"

/* Refuses, as FAULT_INPUT, a stack whose sources cannot all be directories of one clone. */
int checkout_check_sources(const struct stack *spec, struct error *err);

/* The whole repository that is checked out, as a source. It points into the spec. */
struct source checkout_source(const struct stack *spec);
/* The commit that the checkout begins at. */
const char *checkout_basis(const struct release *release);

/* Whether one source's directory is the other's, or lies below it. */
bool checkout_encloses(const struct source *outer, const struct source *inner);

/* A service that has a source, or with a NULL `service` the stack, and how its /src is built. */
struct checkout_parts {
	struct checkout_part {
		const struct service *service;
		const struct source *source;
		const struct build *build; /* or NULL */
	} * items;
	size_t count;
};

/* The parts point into the spec. */
void checkout_list_parts(const struct stack *spec, struct checkout_parts *parts);
void checkout_parts_release(struct checkout_parts *parts);
