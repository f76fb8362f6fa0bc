/*
 * Takes commits that were made in a sandbox, as a `git bundle` of HEAD. That is not trusted, so it
 * is unpacked into a quarantine: a directory of objects that can also read those of the mirror.
 */
#pragma once

#include "base/process.h"

/*
 * The start of the command that makes such a bundle. With bitmaps, git would leave out a file that
 * only an early commit has, and the bundle would be refused.
 */
#define BUNDLE_CREATE "git -c pack.useBitmaps=false bundle create -q - HEAD"

struct bundle_rules {
	const char *mirror;
	const char *quarantine; /* a path on the mirror's file system that nothing else uses */
	const char *base;	/* the bundle's HEAD must descend from it */
	unsigned budget;	/* the most commits that it may add */
};

/*
 * Unpacks and checks a bundle. Besides the rules, it must merge no unrelated history, and must hold
 * every object that its commits add. One that does not is FAULT_INPUT, and the error quotes nothing
 * of it. The caller removes the quarantine, also after a failure.
 */
int bundle_check(const struct bundle_rules *rules, const char *bytes, size_t size, char **head,
		 unsigned *commits, struct error *err);
/* Lets a git command of the mirror see the objects in a quarantine. */
void bundle_use_quarantine(const char *quarantine, struct process *command);

/*
 * Checks a bundle, and adds what its commits need to the mirror, durably and without a ref. It
 * removes the quarantine, so a bundle that is refused leaves no trace.
 */
int bundle_admit(const struct bundle_rules *rules, const char *bytes, size_t size, char **head,
		 unsigned *commits, struct error *err);
