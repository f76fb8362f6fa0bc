#include "forge/errand.h"

#include "base/text.h"
#include "forge/forge.h"

static int list_pulls(struct forge *forge, const json_t *order, json_t *answer, struct error *err)
{
	const char *branch = json_get_text(order, "branch");
	scoped(pulls) pulls = { 0 };
	scoped(error) problem = { 0 };

	if (forge_sign_in(forge, err) < 0)
		return -1;
	if (!branch)
		return 0;
	if (forge_list_pulls(forge, branch, json_object_get(order, "known"), &pulls, &problem,
			     err) < 0)
		return -1;

	json_t *array = json_array();

	list_each (pull, &pulls)
		json_array_append_new(array, pull_to_json(pull));
	json_object_set_new(answer, "pulls", array);
	json_object_set_new(answer, "problem", json_text(problem.text));
	return 0;
}

static int report(struct forge *forge, const json_t *order, struct error *err)
{
	const struct forge_report wanted = {
		.host = json_get_text(order, "host"),
		.number = (unsigned)json_get_number(order, "number"),
		.comment = json_get_text(order, "comment"),
		.if_present = json_get_flag(order, "if_present"),
		.head = json_get_text(order, "head"),
		.state = json_get_text(order, "state"),
		.description = json_get_text(order, "description"),
		.url = json_get_text(order, "url"),
	};

	if (!wanted.host || !wanted.number)
		return error_set(err, FAULT_USAGE, "a report needs 'host' and 'number'");
	return forge_sign_in(forge, err) < 0 ? -1 : forge_report(forge, &wanted, err);
}

static int offer(struct forge *forge, const json_t *order, json_t *answer, struct error *err)
{
	const struct forge_offer wanted = { json_get_text(order, "from"),
					    json_get_text(order, "branch"),
					    json_get_text(order, "title"),
					    json_get_text(order, "body"),
					    json_get_text(order, "merge") };
	scoped(error) refusal = { 0 };
	unsigned number = 0;
	bool moved = false, keeps_head = false;

	if (!wanted.branch || !wanted.base)
		return error_set(err, FAULT_USAGE, "an offer needs 'from' and 'branch'");
	if (forge_sign_in(forge, err) < 0 || forge_offer(forge, &wanted, &number, &moved, err) < 0)
		return -1;
	json_object_set_new(answer, "number", json_integer(number));
	if (moved)
		error_set(&refusal, FAULT_DENIED, "someone else has pushed to %s", wanted.branch);
	if (moved ||
	    (wanted.head && forge_merge(forge, number, wanted.head, &keeps_head, &refusal) < 0)) {
		json_object_set_new(answer, "refusal", json_text(refusal.text));
		json_object_set_new(answer, "final", json_boolean(refusal.kind == FAULT_DENIED));
		json_object_set_new(answer, "hint", json_text(refusal.hint));
	}
	json_object_set_new(answer, "keeps_head", json_boolean(keeps_head));
	return 0;
}

static int revoke_tokens(struct forge *forge, const json_t *order, struct error *err)
{
	int result = 0;

	json_each (item, json_object_get(order, "tokens")) {
		scoped(error) failure = { 0 };

		if (forge_revoke_issued_token(forge, json_get_text(item, "token"),
					      json_get_number(item, "issued"), &failure) < 0)
			result = error_set(err, FAULT_PASSING, "%s", failure.text);
	}
	return result;
}

static int carry_out(struct forge *forge, const json_t *order, json_t *answer, struct error *err)
{
	const char *errand = json_get_text(order, "errand");

	if (text_equal(errand, "pulls"))
		return list_pulls(forge, order, answer, err);
	if (text_equal(errand, "report"))
		return report(forge, order, err);
	if (text_equal(errand, "offer"))
		return offer(forge, order, answer, err);
	if (text_equal(errand, "revoke"))
		return revoke_tokens(forge, order, err);
	return error_set(err, FAULT_USAGE, "the errands are pulls, report, offer and revoke");
}

json_t *errand_run(const json_t *order)
{
	json_t *answer = json_object();
	owned(forge) forge = NULL;
	scoped(error) err = { 0 };

	if (forge_open(json_object_get(order, "forge"), json_get_text(order, "repo"),
		       json_object_get(order, "memory"), &forge, &err) < 0 ||
	    carry_out(forge, order, answer, &err) < 0) {
		json_object_set_new(answer, "error", json_text(err.text));
		json_object_set_new(answer, "hint", json_text(err.hint));
	}
	if (!forge)
		return answer;

	json_t *git = forge_git_credentials(forge);

	if (git)
		json_object_set_new(answer, "git", git);
	json_object_set_new(answer, "memory", forge_memory(forge));
	return answer;
}
