/* Imports commits that were made in a sandbox into the reconciler's own repository. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct bundle_rules {
	const char *mirror;
	const char *quarantine; /* a path on the mirror's file system that nothing else uses */
	const char *base;	/* the bundle's HEAD must descend from it */
	unsigned budget;	/* the most commits that it may add */
	/*
	 * It may merge no unrelated history. A bundle can name any commit of the mirror as a
	 * parent, and would so make the audit branch an ancestor of its own.
	 */
	bool one_history;
};

/*
 * Takes a `git bundle` of HEAD, which is not trusted. It is unpacked and checked aside, and only
 * what the new commits need is then added to the mirror, durably and without a ref. One that
 * breaks the rules is FAULT_INPUT, and leaves no trace; the error quotes nothing of it.
 */
int bundle_admit(const struct bundle_rules *rules, const char *bytes, size_t size, char **head,
		 unsigned *commits, struct error *err);
