#include "desired/pull_refs.h"

#include <string.h>

#include "base/digest.h"
#include "base/text.h"
#include "git/remote.h"

/* It is outside refs/heads and refs/tags, so no `ref` of a spec leads to the head of a fork. */
#define PULL_REFS "refs/paddock/pulls"

static int list_branches(struct repo *repo, const char *prefix, struct pulls *branches,
			 struct error *err)
{
	scoped(pairs) refs = { 0 };

	if (repo_list_refs(repo, prefix, &refs, err) < 0)
		return -1;
	list_each (ref, &refs) {
		/* A branch's name need not be text, and a key has to survive JSON. */
		owned(char) digest = digest_text(ref->key);

		*list_add(branches) = (struct pull){
			.key = text_format("branch:%.16s", digest),
			.branch = text_format(PULL_BRANCH_PREFIX "%s", ref->key),
			.head = text_copy(ref->value),
			.may_run = true,
		};
	}
	return 0;
}

int pull_refs_list_branches(struct repo *repo, struct pulls *branches, struct error *err)
{
	return list_branches(repo, REMOTE_REFS PULL_BRANCH_PREFIX, branches, err);
}

int pull_refs_list_repo_branches(struct repo *mirror, struct pulls *branches, struct error *err)
{
	return list_branches(mirror, "refs/heads/" PULL_BRANCH_PREFIX, branches, err);
}

bool pull_refs_have_head(const struct tracker_context *context, const struct pull *pull)
{
	if (!pull->repo)
		return repo_has_object(ledger_repo(context->ledger), pull->head);

	const struct remote *remote = map_get(&context->setup->repos, pull->repo);
	scoped(error) ignored = { 0 };
	owned(repo) mirror = NULL;

	return repo_open_own(remote->mirror, &mirror, &ignored) == 0 &&
	       repo_has_object(mirror, pull->head);
}

bool pull_refs_others_moved(const char *stderr_text)
{
	scoped(strings) lines = { 0 };

	strings_split(&lines, stderr_text, "\n");
	list_each (line, &lines)
		if (remote_fetch_moved_refs(*line) && !strstr(*line, " -> " PULL_REFS "/"))
			return true;
	return false;
}

void pull_refs_add_to_fetch(const struct pull *pull, struct process *fetch)
{
	remote_fetch_pull(fetch, pull->number, PULL_REFS);
}

static bool is_open(const struct pulls *open, const char *number_text)
{
	uint64_t number = 0;

	text_to_number(number_text, UINT32_MAX, &number);
	list_each (pull, open)
		if (pull->number == number)
			return true;
	return false;
}

int pull_refs_prune(struct repo *repo, const struct pulls *open, struct error *err)
{
	scoped(pairs) refs = { 0 };

	if (repo_list_refs(repo, PULL_REFS "/", &refs, err) < 0)
		return -1;
	list_each (ref, &refs) {
		owned(char) name = text_format(PULL_REFS "/%s", ref->key);

		if (!is_open(open, ref->key) && repo_set_ref(repo, name, NULL, err) < 0)
			return -1;
	}
	return 0;
}
