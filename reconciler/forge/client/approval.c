#include "forge/client/approval.h"

#include "base/text.h"
#include "forge/client/pages.h"

json_t *approval_reduce_review(const json_t *review)
{
	const char *state = json_get_text(review, "state");

	if (text_equal(state, "REQUEST_CHANGES"))
		state = "CHANGES_REQUESTED";
	if (json_get_flag(review, "dismissed"))
		state = "DISMISSED";
	return json_pack("{ss? ss? ss? sb}", "user",
			 json_get_text(json_object_get(review, "user"), "login"), "state", state,
			 "commit", json_get_text(review, "commit_id"), "official",
			 json_get_flag(review, "official"));
}

static bool has_state(const json_t *review, const char *state)
{
	return text_equal(json_get_text(review, "state"), state);
}

json_t *approval_current_reviews(const json_t *reviews, const char *head)
{
	json_t *current = json_object();

	json_each (review, reviews) {
		const char *user = json_get_text(review, "user");
		bool approves = has_state(review, "APPROVED");

		if (!user)
			continue;
		if (has_state(review, "CHANGES_REQUESTED") ||
		    (approves && text_equal(json_get_text(review, "commit"), head)))
			json_object_set(current, user, review);
		else if (approves || has_state(review, "DISMISSED"))
			json_object_del(current, user);
	}
	return current;
}

/* Anyone who can read a repository can review, so the review alone proves nothing. */
static int by_maintainer(struct forge *forge, const json_t *review, bool *maintainer,
			 struct error *err)
{
	static const char *const writing[] = { "write", "admin", "owner" };
	owned(char) user = text_url_escape(json_get_text(review, "user"));
	owned(char) path = text_format("collaborators/%s/permission", user);
	scoped(call) call = { .path = path };

	if (call_make(forge, &call, err) == 0) {
		const char *permission = json_get_text(call.result, "permission");

		*maintainer = permission &&
			      text_index(permission, writing, ARRAY_SIZE(writing)) >= 0;
		return 0;
	}
	/* Gitea tells only a repository's administrators, but marks the reviews that count. */
	if (forge->operations->dialect->marks_official_reviews && err->kind == FAULT_DENIED &&
	    call.reply.status == HTTP_FORBIDDEN)
		*maintainer = json_get_flag(review, "official");
	else if (call.reply.status == HTTP_NOT_FOUND)
		*maintainer = false;
	else
		return -1;
	error_release(err);
	return 0;
}

static int find_maintainer(struct forge *forge, json_t *current, const char *state, bool *found,
			   struct error *err)
{
	*found = false;
	for (void *at = json_object_iter(current); at && !*found;
	     at = json_object_iter_next(current, at)) {
		const json_t *review = json_object_iter_value(at);

		if (has_state(review, state) && by_maintainer(forge, review, found, err) < 0)
			return -1;
	}
	return 0;
}

int approval_check(struct forge *forge, const struct pull *pull, const json_t *cached,
		   json_t *cache, bool *approved, struct error *err)
{
	owned(char) path = text_format("pulls/%u/reviews", pull->number);
	const struct paging paging = { path, approval_reduce_review, cached, cache };
	owned(json) reviews = NULL;
	bool approval = false, objection = false;

	if (pages_read(forge, &paging, &reviews, err) < 0)
		return -1;

	owned(json) current = approval_current_reviews(reviews, pull->head);

	if (find_maintainer(forge, current, "APPROVED", &approval, err) < 0 ||
	    (approval && find_maintainer(forge, current, "CHANGES_REQUESTED", &objection, err) < 0))
		return -1;
	*approved = approval && !objection;
	return 0;
}
