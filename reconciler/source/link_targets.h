/* What the files of a commit, valid or not, say of the services that links may lead to. */
#pragma once

#include "model/desired.h"
#include "source/spec_file.h"

struct link_targets {
	struct map documents;	  /* stack name -> struct spec_document that has the name */
	struct strings contested; /* names of which it is unknown which document has them */
	bool complete; /* every document is valid, so a stack that is in neither is not declared */
	struct pairs allows; /* as in model/known_allows.h, for every stack */
	struct pairs ports;  /* "STACK/SERVICE" -> port */
};

/* `files` is path -> struct spec_file, and `releases` those that were made of them. */
void link_targets_read(struct link_targets *targets, const struct map *files,
		       const struct map *releases);
void link_targets_release(struct link_targets *targets);

/*
 * Fails with FAULT_INPUT if the stack `linker` cannot link to the target, "STACK/SERVICE". The text
 * is a clause that follows the target. It succeeds if a mistake hides only the target's `allow`,
 * since the target then goes on deciding by the release that it runs.
 */
int link_targets_check(const struct link_targets *targets, const char *target, const char *linker,
		       struct error *err);
