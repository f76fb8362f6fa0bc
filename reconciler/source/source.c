#include "source/source.h"

#include "base/text.h"
#include "git/commit.h"
#include "git/mirrors.h"
#include "source/renames.h"
#include "source/resolve.h"
#include "spec/stack/sources.h"
#include "spec/yaml/limits.h"

struct commit_reader {
	struct repo *repo;
	const struct source_query *query;
	struct pairs *pins;
};

/* Every stack gets the same commit for a ref, even if a fetch moves that meanwhile. */
static int locate(const void *context, const struct source *source, struct release_sources *found,
		  struct error *err)
{
	const struct commit_reader *reader = context;
	const struct source_query *query = reader->query;
	const struct locator locator = { reader->repo,	   query->commit, query->directory,
					 query->limits,	   reader->pins,  query->checks,
					 query->validation };

	if (source_locate(&locator, source, found, err) < 0)
		return -1;
	pairs_extend(reader->pins, &found->commits);
	return 0;
}

/* Only the trail's words depend on these, so one that cannot be read is left out. */
static void find_authors(struct repo *repo, const struct pairs *commits, struct pairs *authors)
{
	list_each (commit, commits) {
		owned(char) name = ref_key_repo(commit->key);
		scoped(error) ignored = { 0 };
		owned(char) author = NULL;
		struct repo *mirror = NULL;

		if (mirror_open(repo, name, &mirror, &ignored) == 0 &&
		    repo_author(mirror, commit->value, &author, &ignored) == 0)
			pairs_set(authors, commit->value, author);
	}
}

int source_read_commit(struct repo *repo, const struct source_query *query, struct desired **out,
		       struct error *err)
{
	scoped(pairs) pins = { 0 };
	const struct commit_reader reader = { repo, query, &pins };
	scoped(spec_files) files = { 0 };
	owned(char) author = NULL;

	/* The author comes first: a commit that is missing must not pass for one without specs. */
	if (repo_author(repo, query->commit, &author, err) < 0 ||
	    source_read_files(repo, query, &files, err) < 0)
		return -1;

	owned(char) actor = text_format("git:%s", author);
	owned(desired) desired = desired_new(query->commit, actor);
	struct resolve_query resolve = { &files.by_path, query->directory, query->incumbents,
					 query->limits,	 locate,	   &reader };

	if (query->pins)
		pairs_extend(&pins, query->pins);
	if (resolve_files(&resolve, desired, err) < 0 ||
	    (query->recorded && renames_find(repo, query, desired, err) < 0))
		return -1;
	find_authors(repo, &pins, &desired->authors);
	problems_truncate(&desired->problems, LIMIT_TOTAL_PROBLEMS);
	*out = take(desired);
	return 0;
}
