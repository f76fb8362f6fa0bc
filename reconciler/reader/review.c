#include "reader/review.h"

#include "base/json_bytes.h"
#include "base/text.h"
#include "git/commit.h"
#include "git/mirrors.h"
#include "model/record.h"
#include "plan/between.h"
#include "reader/baseline.h"
#include "reader/process.h"
#include "reader/ranges.h"
#include "reader/releases.h"
#include "source/proposal.h"

/* The arguments, as the reader has decoded them. */
struct review_input {
	struct pulls pulls; /* exactly one */
	struct map records;
};

static void review_input_release(struct review_input *input)
{
	pulls_release(&input->pulls);
	map_release_with(&input->records, record_free);
}

json_t *review_arguments(const struct pull *pull, json_t *main, const struct map *records,
			 json_t *known)
{
	json_t *own = json_object();
	json_t *arguments = json_pack("{s[o] sO so sO?}", "pulls", pull_to_json(pull), "main", main,
				      "records", own, "known", known);
	scoped(buffer) branch = { 0 };

	list_each (entry, records) {
		const struct record *record = entry->value;
		const struct origin *origin = &record->release->terms.origin;

		if (origin->kind == ORIGIN_PULL && text_equal(origin->key, pull->key))
			json_object_set_new(own, entry->key, record_to_json(record));
	}
	/* The names of previews derive from the branch's exact bytes, which need not be UTF-8. */
	if (pull->branch) {
		buffer_add_text(&branch, pull->branch);
		json_set_bytes(arguments, "branch", &branch);
	}
	return arguments;
}

static int read_input(const json_t *arguments, struct review_input *input, struct error *err)
{
	scoped(buffer) branch = { 0 };
	const char *key = NULL;
	json_t *json = NULL;

	if (pulls_from_json(json_object_get(arguments, "pulls"), &input->pulls, err) < 0 ||
	    json_get_bytes(arguments, "branch", &branch, err) < 0)
		return -1;
	if (branch.size > 0)
		text_set(&input->pulls.items[0].branch, buffer_text(&branch));
	json_object_foreach (json_object_get(arguments, "records"), key, json) {
		struct record *record = NULL;

		if (record_from_json(json, &record, err) < 0)
			return -1;
		map_put(&input->records, key, record);
	}
	return 0;
}

static json_t *plan_merge(const struct desired *main, const struct desired *merged)
{
	if (!merged)
		return json_null();

	owned(json) plan = plan_between(main, merged, reader_config()->keep_removed_s);

	return json_pack("{sO}", "stacks", json_object_get(plan, "stacks"));
}

/* The reconciler reads no commit of a branch. If this one cannot be read, the review says so. */
static void find_actor(struct repo *repo, struct pull *pull)
{
	scoped(error) ignored = { 0 };
	owned(char) author = NULL;
	struct repo *mirror = NULL;

	if (mirror_open(repo, pull->repo, &mirror, &ignored) == 0)
		repo_author(mirror, pull->head, &author, &ignored);
	pull->actor = text_format("git:%s", author ? author : "");
}

int reader_review(const json_t *arguments, json_t **result, struct error *err)
{
	scoped(review_input) input = { 0 };
	scoped(proposal) proposal = { 0 };
	scoped(error) failure = { 0 };
	struct proposal_query query = { .config = reader_config(),
					.records = &input.records,
					.cache = reader_cache() };
	owned(repo) repo = NULL;

	if (read_input(arguments, &input, err) < 0 || reader_open_repo(&repo, err) < 0 ||
	    baseline_read(repo, json_object_get(arguments, "main"), &query.main, err) < 0)
		return -1;
	query.pull = &input.pulls.items[0];
	if (!query.pull->actor)
		find_actor(repo, input.pulls.items);
	errno = 0;
	/* libgit2 makes an error of a failed allocation, which here is an overrun. */
	if (proposal_read(repo, &query, &proposal, &failure) < 0 &&
	    (errno == ENOMEM || text_ends_with(failure.text, ": Out of memory")))
		out_of_memory();
	*result = json_pack(
		"{so sb so so so so so sb}", "previews",
		releases_encode(&proposal.previews, NULL, json_object_get(arguments, "known")),
		"partial", proposal.partial, "problems", problems_to_json(&proposal.problems),
		"cuts", json_from_strings(&proposal.cuts), "notes",
		json_from_strings(&proposal.notes), "plan", plan_merge(query.main, proposal.merged),
		"failure", json_text(failure.text), "fails_again", failure.kind == FAULT_INPUT);
	/* Anyone can open a pull request, and must not get a private repository's log for it. */
	if (query.pull->may_run)
		ranges_add_to_plan(repo,
				   json_object_get(json_object_get(*result, "plan"), "stacks"));
	return 0;
}

/* The comment on the pull request quotes these members, and relies on their being text. */
static bool is_plan_whole(const json_t *plan)
{
	json_each (stack, json_object_get(plan, "stacks")) {
		if (!json_get_text(stack, "name"))
			return false;
		json_each (grant, json_object_get(stack, "grants"))
			if (!json_is_string(grant))
				return false;
		json_each (change, json_object_get(stack, "changes"))
			if (!json_get_text(change, "name") || !json_get_text(change, "change"))
				return false;
	}
	return true;
}

int review_decode(const json_t *result, const struct map *known, struct proposal *proposal,
		  json_t **digests, struct error *err)
{
	if (!is_plan_whole(json_object_get(result, "plan")))
		return error_set(err, FAULT_TRANSIENT, "the reader's plan is incomplete");
	proposal->partial = json_get_flag(result, "partial");
	problems_from_json(json_object_get(result, "problems"), &proposal->problems);
	json_get_strings(result, "cuts", &proposal->cuts);
	json_get_strings(result, "notes", &proposal->notes);
	return releases_decode(json_object_get(result, "previews"), NULL, known,
			       &proposal->previews, digests, err);
}
