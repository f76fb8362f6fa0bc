/* Identifies the contents of a source, and writes them to the disk. */
#pragma once

#include "git/repo_source.h"

/*
 * An id that changes exactly when the source's contents do. It also asks the source's finder for
 * every submodule that .gitmodules lists in it. It walks no tree and writes nothing. A path that is
 * a file or a link is FAULT_INPUT.
 */
int repo_source_id(struct repo *repo, const struct repo_source *source, char **id,
		   struct error *err);

/*
 * Writes the source, byte for byte and durably, into an empty directory that nobody else can reach,
 * and gives all of it to `owner`. A submodule becomes a plain directory, and an LFS pointer the
 * file that it stands for. The tree's author is not trusted: no link is followed, and it fails as
 * repo_source_check() does. After a failure the caller removes the directory.
 */
int repo_source_write(struct repo *repo, const struct repo_source *source, int directory,
		      uid_t owner, struct error *err);
