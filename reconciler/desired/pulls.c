#include "desired/pulls.h"

#include "base/digest.h"
#include "base/text.h"
#include "git/ancestry.h"
#include "git/commit.h"

#define PULL_REFS "refs/paddock/pulls"

static int add_branch(const struct tracker *tracker, const struct pair *ref, struct pulls *open,
		      struct error *err)
{
	struct repo *repo = ledger_repo(tracker->ledger);
	owned(char) author = NULL;
	bool merged = false;

	if (repo_is_ancestor(repo, ref->value, tracker->main->revision, &merged, err) < 0 ||
	    repo_author(repo, ref->value, &author, err) < 0)
		return -1;
	if (merged)
		return 0;

	/* A branch's name need not be text, and a key has to survive JSON. */
	owned(char) digest = digest_text(ref->key);

	*list_add(open) = (struct pull){
		.key = text_format("branch:%.16s", digest),
		.branch = text_format(PULL_BRANCH_PREFIX "%s", ref->key),
		.head = text_copy(ref->value),
		.actor = text_format("git:%s", author),
		.may_run = true,
	};
	return 0;
}

int pulls_from_branches(const struct tracker *tracker, struct pulls *open, struct error *err)
{
	scoped(pairs) refs = { 0 };

	if (repo_list_refs(ledger_repo(tracker->ledger), REMOTE_REFS PULL_BRANCH_PREFIX, &refs,
			   err) < 0)
		return -1;
	list_each (ref, &refs)
		if (add_branch(tracker, ref, open, err) < 0)
			return -1;
	return 0;
}

json_t *pulls_list_arguments(const struct tracker *tracker)
{
	json_t *known = json_object();

	/* Only those with a preview stand to lose by being missed. */
	list_each (entry, ledger_records(tracker->ledger)) {
		const struct origin *origin =
			&((struct record *)entry->value)->release->terms.origin;

		if (origin->number)
			json_object_set_new(known, origin->key, json_integer(origin->number));
	}
	return json_pack("{so so}", "branch", json_text(tracker->setup->settings.branch), "known",
			 known);
}

bool pulls_have_head(const struct tracker *tracker, const struct pull *pull)
{
	scoped(error) absent = { 0 };
	owned(char) commit = NULL;

	return repo_resolve(ledger_repo(tracker->ledger), pull->head, &commit, &absent) == 0;
}

void pulls_add_to_fetch(const struct pull *pull, struct process *fetch)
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

int pulls_prune(const struct tracker *tracker, const struct pulls *open, struct error *err)
{
	scoped(pairs) refs = { 0 };

	if (repo_list_refs(ledger_repo(tracker->ledger), PULL_REFS "/", &refs, err) < 0)
		return -1;
	list_each (ref, &refs) {
		owned(char) name = text_format(PULL_REFS "/%s", ref->key);

		if (!is_open(open, ref->key) &&
		    repo_set_ref(ledger_repo(tracker->ledger), name, NULL, err) < 0)
			return -1;
	}
	return 0;
}
