#include "source/source.h"

#include "base/text.h"
#include "git/commit.h"
#include "git/source_tree.h"
#include "source/renames.h"
#include "source/resolve.h"
#include "spec/yaml/limits.h"

struct commit_reader {
	struct repo *repo;
	const struct source_query *query;
};

static int source_id(const void *context, const char *directory, char **id, struct error *err)
{
	const struct commit_reader *reader = context;
	struct repo_source source = { reader->query->commit, directory, reader->query->directory };

	return repo_source_id(reader->repo, &source, id, err);
}

int source_read_commit(struct repo *repo, const struct source_query *query, struct desired **out,
		       struct error *err)
{
	const struct commit_reader reader = { repo, query };
	scoped(spec_files) files = { 0 };
	owned(char) author = NULL;

	/* The author comes first: a commit that is missing must not pass for one without specs. */
	if (repo_author(repo, query->commit, &author, err) < 0 ||
	    source_read_files(repo, query, &files, err) < 0)
		return -1;

	owned(char) actor = text_format("git:%s", author);
	owned(desired) desired = desired_new(query->commit, actor);
	struct resolve_query resolve = { &files.by_path, query->directory, query->incumbents,
					 query->limits,	 source_id,	   &reader };

	if (resolve_files(&resolve, desired, err) < 0 ||
	    (query->recorded && renames_find(repo, query, desired, err) < 0))
		return -1;
	problems_truncate(&desired->problems, LIMIT_TOTAL_PROBLEMS);
	*out = take(desired);
	return 0;
}
