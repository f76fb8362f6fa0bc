#include "desired/unmerged.h"

#include "base/text.h"
#include "desired/overrun.h"

struct unmerged_search {
	const struct tracker_context *context;
	unmerged_done *done;
	void *done_context;
	struct pulls candidates;
	json_t *question; /* what the reader was last asked */
	json_t *authors;  /* its answer: unmerged head -> author; NULL unless it has answered */
	struct reader_call *call;
	struct error failure; /* how that question last took the reader past its bounds */
	struct overrun overrun;
};

/* A forge can list a head some time before it serves it. Such a head is not merged. */
static bool is_awaited(const struct unmerged_search *search, const struct pull *pull)
{
	return pull->number && !repo_has_object(ledger_repo(search->context->ledger), pull->head);
}

static bool was_asked_about(const struct unmerged_search *search, const struct pull *pull)
{
	json_each (head, json_object_get(search->question, "heads"))
		if (text_equal(json_string_value(head), pull->head))
			return true;
	return false;
}

static void answer(struct unmerged_search *search)
{
	scoped(pulls) open = { 0 };

	list_each (candidate, &search->candidates) {
		const char *author = json_get_text(search->authors, candidate->head);

		if (!author && was_asked_about(search, candidate))
			continue;

		struct pull *pull = list_add(&open);

		pull_copy(pull, candidate);
		if (!pull->actor)
			pull->actor = text_format("git:%s", author);
	}
	search->done(&open, NULL, search->done_context);
}

static void repeat_failure(const struct unmerged_search *search)
{
	scoped(error) copy = { 0 };

	error_set(&copy, search->failure.kind, "%s", search->failure.text);
	search->done(NULL, &copy, search->done_context);
}

static void on_reply(const struct reader_reply *reply, void *context)
{
	struct unmerged_search *search = context;

	search->call = NULL;
	if (reply->overran) {
		overrun_note(&search->overrun);
		error_set(&search->failure, reply->failure->kind, "%s", reply->failure->text);
	}
	if (reply->failure) {
		search->done(NULL, reply->failure, search->done_context);
		return;
	}
	search->authors = json_incref((json_t *)reply->result);
	answer(search);
}

void unmerged_search_start(struct unmerged_search *search, const char *commit,
			   struct pulls *candidates)
{
	json_t *heads = json_array();
	owned(json) question = json_pack("{ss so}", "main", commit, "heads", heads);

	pulls_release(&search->candidates);
	search->candidates = *candidates;
	*candidates = (struct pulls){ 0 };
	list_each (pull, &search->candidates)
		if (!is_awaited(search, pull))
			json_array_append_new(heads, json_string(pull->head));
	if (!json_equal(question, search->question)) {
		reader_call_cancel(take(search->call));
		json_decref(take(search->authors));
		json_decref(search->question);
		search->question = json_incref(question);
		search->overrun = (struct overrun){ 0 };
	}
	if (search->authors || json_array_size(heads) == 0)
		answer(search);
	else if (overrun_is_recent(&search->overrun))
		repeat_failure(search);
	else if (!search->call)
		search->call = readers_send(search->context->readers, READER_PULLS, "unmerged",
					    take(question), on_reply, search);
}

bool unmerged_search_is_busy(const struct unmerged_search *search)
{
	return search->call;
}

struct unmerged_search *unmerged_search_new(const struct tracker_context *context,
					    unmerged_done *done, void *done_context)
{
	struct unmerged_search *search = xalloc(sizeof(*search));

	*search = (struct unmerged_search){ context, done, done_context };
	return search;
}

void unmerged_search_free(struct unmerged_search *search)
{
	if (!search)
		return;
	reader_call_cancel(search->call);
	pulls_release(&search->candidates);
	json_decref(search->question);
	json_decref(search->authors);
	error_release(&search->failure);
	free(search);
}
