/* Exports files or commits of the mirror as a pack, for a git in a sandbox that cannot see it. */
#pragma once

#include "git/repo_source.h"

/*
 * Writes a listing for `git update-index -z --index-info`, and then a pack of the files in it:
 * those of the source, and the .gitignore files above it. Nothing else of the commit is included.
 * A submodule is only listed, and an LFS file is its pointer.
 *
 * If the source lies in a submodule, all that is of the submodule's commit. `directory` is given
 * the source's path in the listing, and points into the source.
 */
int pack_export_source(struct repo *repo, const struct repo_source *source, int to,
		       size_t *listing_size, const char **directory, struct error *err);
/* Writes a pack of the commits from `basis` to `head`, both included, with all their files. */
int pack_export_history(const char *mirror, const char *basis, const char *head, int to,
			struct error *err);
/*
 * Writes a pack of the commit and its ancestors, with all their files. If the repository is
 * shallow, `shallow` gets the list of the commits whose parents it lacks.
 */
int pack_export_ancestry(struct repo *repo, const char *commit, int to, int shallow,
			 struct error *err);
