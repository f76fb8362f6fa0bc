#include "forge/client/handlers.h"

#include "base/text.h"
#include "forge/client/forge.h"
#include "forge/client/put_pull.h"
#include "forge/client/webhook.h"

/* Carries out one kind of request, and adds its result to the reply. */
typedef int request_handler(struct forge *forge, const json_t *arguments, json_t *reply,
			    struct error *err);

/* The reconciler accepts only text without control characters. NULL adds nothing. */
static void add_line(json_t *reply, const char *key, const char *text)
{
	owned(char) line = text ? text_one_line(text) : NULL;

	if (line)
		json_object_set_new(reply, key, json_string(line));
}

static int sign_in(struct forge *forge, const json_t *arguments UNUSED, json_t *reply UNUSED,
		   struct error *err)
{
	return forge_sign_in(forge, err);
}

static int list_pulls(struct forge *forge, const json_t *arguments, json_t *reply,
		      struct error *err)
{
	scoped(strings) branches = { 0 };
	scoped(pulls) pulls = { 0 };
	scoped(error) problem = { 0 };

	if (forge_sign_in(forge, err) < 0)
		return -1;
	json_get_strings(arguments, "branches", &branches);
	if (branches.count == 0)
		return 0;
	if (forge->operations->list_pulls(forge, &branches, json_object_get(arguments, "known"),
					  &pulls, &problem, err) < 0)
		return -1;

	json_t *array = json_array();

	list_each (pull, &pulls)
		json_array_append_new(array, pull_to_json(pull));
	json_object_set_new(reply, "pulls", array);
	add_line(reply, "problem", problem.text);
	return 0;
}

static int report(struct forge *forge, const json_t *arguments, json_t *reply UNUSED,
		  struct error *err)
{
	const struct forge_report wanted = {
		.host = json_get_text(arguments, "host"),
		.number = (unsigned)json_get_number(arguments, "number"),
		.comment = json_get_text(arguments, "comment"),
		.if_present = json_get_flag(arguments, "if_present"),
		.head = json_get_text(arguments, "head"),
		.state = json_get_text(arguments, "state"),
		.description = json_get_text(arguments, "description"),
		.url = json_get_text(arguments, "url"),
	};

	if (!wanted.host || (wanted.comment && !wanted.number))
		return error_set(err, FAULT_USAGE, "a report needs 'host', and a comment 'number'");
	return forge_sign_in(forge, err) < 0 ? -1 : forge->operations->report(forge, &wanted, err);
}

static int find_merge(struct forge *forge, const json_t *arguments, json_t *reply,
		      struct error *err)
{
	scoped(strings) branches = { 0 };
	owned(char) commit = NULL;

	json_get_strings(arguments, "branches", &branches);
	if (forge_sign_in(forge, err) < 0 ||
	    forge->operations->find_merge(forge, (unsigned)json_get_number(arguments, "number"),
					  &branches, &commit, err) < 0)
		return -1;
	add_line(reply, "commit", commit);
	return 0;
}

static int open_pull(struct forge *forge, const json_t *arguments, json_t *reply, struct error *err)
{
	const struct new_pull wanted = {
		.branch = json_get_text(arguments, "from"),
		.base = json_get_text(arguments, "branch"),
		.title = json_get_text(arguments, "title"),
		.body = json_get_text(arguments, "body"),
		.head = json_get_text(arguments, "merge"),
		.onto = json_get_text(arguments, "onto"),
	};
	scoped(error) refusal = { 0 };
	unsigned number = 0;
	bool moved = false, keeps_head = false;

	if (!wanted.branch || !wanted.base)
		return error_set(err, FAULT_USAGE, "a pull request needs 'from' and 'branch'");
	if (forge_sign_in(forge, err) < 0 ||
	    forge->operations->open_pull(forge, &wanted, &number, &moved, err) < 0)
		return -1;
	json_object_set_new(reply, "number", json_integer(number));
	if (moved)
		error_set(&refusal, FAULT_DENIED, "someone else has pushed to %s", wanted.branch);
	if (moved || (wanted.head && forge->operations->merge(forge, number, &wanted, &keeps_head,
							      &refusal) < 0)) {
		add_line(reply, "refusal", refusal.text);
		add_line(reply, "hint", refusal.hint);
		json_object_set_new(reply, "final", json_boolean(refusal.kind == FAULT_DENIED));
	}
	json_object_set_new(reply, "keeps_head", json_boolean(keeps_head));
	return 0;
}

static int open_or_update_pull(struct forge *forge, const json_t *arguments, json_t *reply,
			       struct error *err)
{
	const struct new_pull wanted = {
		.branch = json_get_text(arguments, "from"),
		.base = json_get_text(arguments, "branch"),
		.title = json_get_text(arguments, "title"),
		.body = json_get_text(arguments, "body"),
	};
	const struct put_pull request = { &wanted, (unsigned)json_get_number(arguments, "earlier"),
					  json_get_flag(arguments, "unless_closed") };

	if (!wanted.branch || !wanted.base)
		return error_set(err, FAULT_USAGE, "a pull request needs 'from' and 'branch'");
	return forge_sign_in(forge, err) < 0 ? -1 : put_pull(forge, &request, reply, err);
}

static int identify_person(struct forge *forge, const json_t *arguments, json_t *reply,
			   struct error *err)
{
	struct forge_person person = { 0 };
	scoped(pairs) grant = { 0 };
	scoped(error) refusal = { 0 };

	json_get_pairs(arguments, "grant", &grant);
	if (forge->operations->identify_person(forge, &grant, &person, &refusal, err) < 0)
		return -1;
	add_line(reply, "refusal", refusal.text);
	if (person.login)
		json_object_set_new(reply, "person",
				    json_pack("{sI ss}", "id", (json_int_t)person.id, "login",
					      person.login));
	free(person.login);
	return 0;
}

static int find_access(struct forge *forge, const json_t *arguments, json_t *reply,
		       struct error *err)
{
	scoped(forge_people) people = { 0 };

	forge_people_from_json(json_object_get(arguments, "people"), &people);
	if (forge_sign_in(forge, err) < 0 ||
	    forge->operations->find_access(forge, &people, err) < 0)
		return -1;
	json_object_set_new(reply, "people", forge_people_to_json(&people));
	return 0;
}

static int refuse_tokens(const struct forge *forge, struct error *err)
{
	return error_set(err, FAULT_INPUT, "a forge of kind %s has no tokens for stacks",
			 forge->name);
}

static int mint(struct forge *forge, const json_t *arguments, json_t *reply, struct error *err)
{
	scoped(pairs) permissions = { 0 };
	owned(char) token = NULL;
	int64_t expires_at = 0;

	if (!forge->operations->mint_token)
		return refuse_tokens(forge, err);
	json_get_pairs(arguments, "permissions", &permissions);
	if (forge->operations->mint_token(forge, &permissions, &token, &expires_at, err) < 0)
		return -1;
	json_object_set_new(reply, "token", json_text(token));
	json_object_set_new(reply, "expires", json_moment(expires_at));
	return 0;
}

static int revoke_all(struct forge *forge, const json_t *arguments, json_t *reply UNUSED,
		      struct error *err)
{
	int result = 0;

	if (!forge->operations->revoke_token)
		return refuse_tokens(forge, err);
	json_each (item, json_object_get(arguments, "tokens")) {
		scoped(error) failure = { 0 };

		if (forge->operations->revoke_token(forge, json_get_text(item, "token"),
						    json_get_number(item, "issued"), &failure) < 0)
			result = error_set(err, FAULT_TRANSIENT, "%s", failure.text);
	}
	return result;
}

/* A failure goes into the reply, so that the carried state reaches the reconciler in any case. */
static json_t *reply_to(const json_t *arguments, request_handler *handler)
{
	json_t *reply = json_object();
	owned(forge) forge = NULL;
	scoped(error) err = { 0 };

	if (forge_open(arguments, &forge, &err) < 0 || handler(forge, arguments, reply, &err) < 0) {
		add_line(reply, "error", err.text);
		add_line(reply, "hint", err.hint);
	}
	if (forge)
		forge_add_carried(forge, reply);
	return reply;
}

/* Defines handle_NAME(), which wraps the request_handler NAME as a worker's handler. */
#define DEFINE_HANDLER(name) \
	static int handle_##name(const json_t *arguments, json_t **reply, \
				 struct error *err UNUSED) \
	{ \
		*reply = reply_to(arguments, name); \
		return 0; \
	}

DEFINE_HANDLER(sign_in)
DEFINE_HANDLER(list_pulls)
DEFINE_HANDLER(report)
DEFINE_HANDLER(find_merge)
DEFINE_HANDLER(open_pull)
DEFINE_HANDLER(open_or_update_pull)
DEFINE_HANDLER(identify_person)
DEFINE_HANDLER(find_access)
DEFINE_HANDLER(mint)
DEFINE_HANDLER(revoke_all)

const struct worker_handler forge_handlers[] = {
	{ "sign-in", handle_sign_in },
	{ "pulls", handle_list_pulls },
	{ "report", handle_report },
	{ "find-merge", handle_find_merge },
	{ "open-pull", handle_open_pull },
	{ "put-pull", handle_open_or_update_pull },
	{ "person", handle_identify_person },
	{ "access", handle_find_access },
	{ "mint", handle_mint },
	{ "revoke", handle_revoke_all },
	{ "notify", webhook_post },
	{ 0 },
};
