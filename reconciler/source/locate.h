/*
 * Finds the contents of a stack's sources: in the commit that has the spec, or in the mirrors of
 * the host's `repos`.
 *
 * A source that the spec's own commit lacks is a mistake in the spec. One in another repository can
 * come and go while the spec stays the same. So it makes no spec invalid: its release gets an
 * obstacle, and that one stack waits. The same holds for a submodule, once its URL has selected one
 * of the `repos`.
 *
 * No tree is walked here, so the cost does not depend on a source's size. An executor checks the
 * files when it needs them, and `paddock validate` does so in advance.
 */
#pragma once

#include "git/source_check.h"
#include "model/desired.h"
#include "spec/stack/host_limits.h"

/* For a host with `trust`: what is known about the signatures of the heads of its `repos`. */
struct signature_checks {
	struct pairs verdicts; /* object id -> "" if it may be followed, and otherwise why not */
	struct pairs wanted;   /* is given object id -> repo, for each head without a verdict */
};

/* For `paddock validate`, which has no mirrors: also checks the files of the spec's own commit. */
struct source_validation {
	enum source_check_depth depth;
	const struct host_limits *limits; /* only its `repos` count; NULL if they are not known */
};

struct locator {
	struct repo *repo;
	const char *commit;		  /* that has the specs */
	const char *spec_directory;	  /* which the main repository's sources leave out */
	const struct host_limits *limits; /* NULL away from a host, where there are no mirrors */
	const struct pairs *pins;	  /* as from sources_list_followed(); or NULL */
	struct signature_checks *checks;  /* NULL takes any head */
	const struct source_validation *validation; /* or NULL */
};

/* Adds what it finds. FAULT_MISSING and FAULT_INPUT are the spec's fault. */
int source_locate(const struct locator *locator, const struct source *source,
		  struct release_sources *found, struct error *err);
/* The same for all of a stack's sources. The error names the source. */
int sources_locate(const struct locator *locator, const struct stack *stack,
		   struct release_sources *found, struct error *err);
/* Away from a host, a source in another repository is known only by how it is written. */
void source_locate_by_name(const struct source *source, struct release_sources *found);

/* Adds the names of the `repos` that a release reads or waits for. `found` may be NULL. */
void sources_list_repos(const struct stack *spec, const struct release_sources *found,
			struct strings *repos);
/*
 * Adds the commit of each ref that the stacks follow, as pins. A ref that they have been refused
 * gets "", so that no child inherits a head that `trust` keeps from its parent.
 */
void sources_list_followed(const struct desired *desired, struct pairs *pins);

/*
 * A preview or a request may read only the repositories that its parent's release (or NULL) reads,
 * and those that `allowed` lists. Anything else is FAULT_INPUT. Without `found`, only what the spec
 * names is checked, which is done first so that nothing is learnt of another repository.
 * A parent with an obstacle may have submodules that were not found, so then it is FAULT_TRANSIENT.
 */
int sources_check_repos(const struct stack *child, const struct release_sources *found,
			const struct release *parent, const struct children *allowed,
			struct error *err);

void signature_checks_release(struct signature_checks *checks);
