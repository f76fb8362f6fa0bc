#include "forge/client/merge.h"

#include "base/clock.h"
#include "base/text.h"
#include "forge/client/branch.h"
#include "forge/client/call.h"

#define METHOD_HINT \
	"merge it by hand, or allow a merge method in the repository's settings and rules"

/* A forge answers 405 to any merge that it will not do. Only its words tell the reasons apart. */
enum refusal {
	REFUSAL_FINAL,
	REFUSAL_TRANSIENT, /* the same request may work in a moment */
	REFUSAL_OF_METHOD, /* a rule for the branch forbids this method, but may allow another */
};

static enum refusal classify(const struct call *call)
{
	static const struct {
		const char *words;
		enum refusal refusal;
	} reasons[] = {
		{ "base branch was modified", REFUSAL_TRANSIENT },
		{ "try again later", REFUSAL_TRANSIENT }, /* Gitea is still looking for conflicts */
		/* A checked head has the base, so Gitea has yet to take note of the last push. */
		{ "behind the base branch", REFUSAL_TRANSIENT },
		{ "merge commits", REFUSAL_OF_METHOD },
		{ "merges are not allowed", REFUSAL_OF_METHOD },
		{ "merge method", REFUSAL_OF_METHOD },
		{ "merge style", REFUSAL_OF_METHOD },
	};

	if (call->reply.status != HTTP_METHOD_NOT_ALLOWED)
		return REFUSAL_TRANSIENT;
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (call_reply_mentions(call, reasons[i].words))
			return reasons[i].refusal;
	return REFUSAL_FINAL;
}

/*
 * A forge's merge takes a condition on the head, but none on the base. So the base is read as late
 * as possible, which is after the pause that the merge would make since the last write.
 */
static int require_base(struct forge *forge, const struct new_pull *pull, struct error *err)
{
	bool unmoved = false;

	clock_sleep_ms(clock_left_ms(forge->next_write_ms));
	if (branch_is_at(forge, pull->base, pull->onto, &unmoved, err) < 0)
		return -1;
	return unmoved ?
		       0 :
		       error_set(err, FAULT_TRANSIENT, "%s has moved since the check", pull->base);
}

static int merge_by(struct forge *forge, unsigned number, const struct new_pull *pull,
		    const struct merge_method *method, enum refusal *refusal, struct error *err)
{
	const struct dialect *dialect = forge->operations->dialect;
	owned(char) path = text_format("pulls/%u/merge", number);
	owned(json) body = json_pack("{ss ss}", dialect->merge_method_key, method->name,
				     dialect->merge_head_key, pull->head);
	scoped(call) call = { .method = dialect->merge_verb, .path = path, .body = body };

	*refusal = REFUSAL_TRANSIENT;
	if (require_base(forge, pull, err) < 0)
		return -1;
	if (call_make(forge, &call, err) == 0)
		return 0;
	/* If the base has moved, a new check may satisfy the rule that has refused. */
	if (call.reply.status == HTTP_METHOD_NOT_ALLOWED && require_base(forge, pull, err) < 0)
		return -1;
	*refusal = classify(&call);
	if (*refusal == REFUSAL_TRANSIENT)
		return -1;
	err->kind = FAULT_DENIED;
	if (*refusal == REFUSAL_OF_METHOD)
		return error_hint(err, METHOD_HINT);
	if (call_reply_mentions(&call, "signature") || call_reply_mentions(&call, "wont sign"))
		return error_hint(err,
				  "a run's commits are not signed: sign them and merge it by hand, "
				  "or let Paddock bypass the rule");
	return error_hint(err, "merge it by hand once the repository's rules are met");
}

static int merge(struct forge *forge, unsigned number, const struct new_pull *pull,
		 bool *keeps_head, struct error *err)
{
	scoped(call) repository = { .path = "" };
	enum refusal refusal = REFUSAL_OF_METHOD;

	if (call_make(forge, &repository, err) < 0)
		return -1;
	for (const struct merge_method *method = forge->operations->dialect->merge_methods;
	     method->name && refusal == REFUSAL_OF_METHOD; method++) {
		/* A forge that does not show a setting may still allow the method. */
		if (json_is_false(json_object_get(repository.result, method->setting)))
			continue;
		error_release(err);
		*keeps_head = method->keeps_head;
		if (merge_by(forge, number, pull, method, &refusal, err) == 0)
			return 0;
	}
	if (err->text)
		return -1;
	error_set(err, FAULT_DENIED, "the repository allows no merge method");
	return error_hint(err, METHOD_HINT);
}

int merge_pull(struct forge *forge, unsigned number, const struct new_pull *pull, bool *keeps_head,
	       struct error *err)
{
	error_release(err);
	if (merge(forge, number, pull, keeps_head, err) < 0)
		return error_wrap(err, "cannot merge pull request %u", number);
	return 0;
}

int merge_find(struct forge *forge, unsigned number, const struct strings *branches, char **commit,
	       struct error *err)
{
	owned(char) path = text_format("pulls/%u", number);
	scoped(call) call = { .path = path };

	*commit = NULL;
	if (call_make(forge, &call, err) < 0) {
		if (call.reply.status != HTTP_NOT_FOUND)
			return -1;
		/* A pull request can be deleted. */
		error_release(err);
		return 0;
	}

	const char *base = json_get_text(json_object_get(call.result, "base"), "ref");
	/* Until the merge, GitHub has the commit of a trial there. */
	const char *id = json_get_text(call.result, "merge_commit_sha");

	if (json_get_flag(call.result, "merged") && base && strings_contain(branches, base) &&
	    text_is_hex(id))
		*commit = text_copy(id);
	return 0;
}
