#include "forge/protocol.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "forge/people.h"
#include "forge/table.h"
#include "forge/token.h"
#include "model/pull.h"

enum {
	TIMEOUT_MS = 3 * 60 * 1000,
	MINT_TIMEOUT_MS = 45 * 1000,   /* shorter, because an operation may be waiting */
	PEOPLE_TIMEOUT_MS = 90 * 1000, /* likewise for a person */
	/* In bytes. The forge's own words are cut far below this. */
	TEXT_MAX = 16 << 10,
};

/* Text that can go into a log, a status or a commit as it is. Takes NULL. */
static bool is_plain(const char *text)
{
	if (!text || strlen(text) > TEXT_MAX)
		return false;

	owned(char) line = text_one_line(text);

	return text_equal(line, text);
}

static bool is_plain_or_absent(const json_t *object, const char *key)
{
	const char *text = json_get_text(object, key);

	return !text || is_plain(text);
}

static bool has_pull_number(const json_t *object)
{
	int64_t number = json_get_number(object, "number");

	return number > 0 && number <= INT_MAX;
}

static bool is_title(const char *title)
{
	return !title || (is_plain(title) && strlen(title) <= PULL_TITLE_MAX);
}

/*
 * A pull request must not pass for a branch or for one of another repository, nor its author for a
 * user of the host.
 */
static bool is_pull(const json_t *pull, const json_t *known, const char *prefix)
{
	const char *key = json_get_text(pull, "key"), *actor = json_get_text(pull, "actor");

	/* A known key may be from a forge that the host had before. */
	return has_pull_number(pull) && !json_object_get(pull, "repo") && is_plain(key) &&
	       (text_after(key, prefix) || json_object_get(known, key)) && is_plain(actor) &&
	       text_after(actor, prefix) && text_is_hex(json_get_text(pull, "head")) &&
	       is_title(json_get_text(pull, "title"));
}

static bool is_listing(const json_t *reply, const json_t *arguments,
		       const struct forge_access *access)
{
	const json_t *pulls = json_object_get(reply, "pulls");
	owned(char) prefix = text_format("%s:", access->name);

	json_each (pull, pulls)
		if (!is_pull(pull, json_object_get(arguments, "known"), prefix))
			return false;
	return (json_is_array(pulls) ||
		json_array_size(json_object_get(arguments, "branches")) == 0) &&
	       is_plain_or_absent(reply, "problem");
}

static bool is_opened_pull(const json_t *reply, const json_t *arguments UNUSED,
			   const struct forge_access *access UNUSED)
{
	return has_pull_number(reply) && is_plain_or_absent(reply, "refusal") &&
	       is_plain_or_absent(reply, "hint");
}

static bool is_put_pull(const json_t *reply, const json_t *arguments UNUSED,
			const struct forge_access *access UNUSED)
{
	return has_pull_number(reply) && is_plain_or_absent(reply, "url");
}

static bool is_merge(const json_t *reply, const json_t *arguments UNUSED,
		     const struct forge_access *access UNUSED)
{
	const char *commit = json_get_text(reply, "commit");

	return !commit || (text_is_hex(commit) && is_plain(commit));
}

static bool is_person(const json_t *reply, const json_t *arguments UNUSED,
		      const struct forge_access *access UNUSED)
{
	const char *refusal = json_get_text(reply, "refusal");

	return refusal ? is_plain(refusal) : forge_is_account(json_object_get(reply, "person"));
}

static bool is_access(const json_t *reply, const json_t *arguments,
		      const struct forge_access *access UNUSED)
{
	return forge_people_are_answered(json_object_get(reply, "people"),
					 json_object_get(arguments, "people"));
}

static bool is_minted_token(const json_t *reply, const json_t *arguments UNUSED,
			    const struct forge_access *access UNUSED)
{
	return forge_is_token(json_get_text(reply, "token")) &&
	       json_get_moment(reply, "expires") > 0;
}

static const struct request_type {
	const char *name;
	int64_t timeout_ms;
	bool needs_credential;
	/* Checks the result. NULL for a request that has none. */
	bool (*is_valid)(const json_t *reply, const json_t *arguments,
			 const struct forge_access *access);
} types[] = {
	[FORGE_SIGN_IN] = { "sign-in", TIMEOUT_MS, true },
	[FORGE_LIST_PULLS] = { "pulls", TIMEOUT_MS, true, is_listing },
	[FORGE_REPORT] = { "report", TIMEOUT_MS, true },
	[FORGE_FIND_MERGE] = { "find-merge", TIMEOUT_MS, true, is_merge },
	[FORGE_OPEN_PULL] = { "open-pull", TIMEOUT_MS, true, is_opened_pull },
	[FORGE_PUT_PULL] = { "put-pull", TIMEOUT_MS, true, is_put_pull },
	[FORGE_IDENTIFY_PERSON] = { "person", PEOPLE_TIMEOUT_MS, false, is_person },
	[FORGE_FIND_ACCESS] = { "access", PEOPLE_TIMEOUT_MS, true, is_access },
	[FORGE_MINT] = { "mint", MINT_TIMEOUT_MS, true, is_minted_token },
	[FORGE_REVOKE] = { "revoke", TIMEOUT_MS, false }, /* a token authorises its own end */
};

static const struct request_type *type_of(enum forge_request kind)
{
	assert(kind < ARRAY_SIZE(types));
	return &types[kind];
}

/* A failure is passed on, because a request that still holds a token needs no credential. */
static json_t *credential_to_json(const struct forge_config *config)
{
	owned(char) secret = NULL;
	scoped(error) err = { 0 };

	if (forge_access_of(config)->read_credential(config, &secret, &err) < 0)
		return json_pack("{so so}", "error", json_text(err.text), "hint",
				 json_text(err.hint));
	return json_pack("{ss}", "secret", secret);
}

struct worker_request forge_request_build(enum forge_request kind, json_t *arguments,
					  const struct forge_config *config,
					  const struct remote *remote, json_t *carried)
{
	const struct request_type *type = type_of(kind);

	json_object_set_new(arguments, "forge", forge_config_to_json(config));
	json_object_set_new(arguments, "repo", json_text(remote->shown_url));
	if (type->needs_credential)
		json_object_set_new(arguments, "credential", credential_to_json(config));
	if (carried)
		json_object_set(arguments, "carried", carried);
	return (struct worker_request){ .kind = type->name,
					.arguments = arguments,
					.timeout_ms = type->timeout_ms };
}

static void set_git_credentials(const json_t *git, const struct forge_access *access,
				struct remote *remote)
{
	const char *password = json_get_text(git, "password");

	if (!remote || !forge_is_token(password) || text_equal(password, remote->password))
		return;
	remote_set_credentials(remote, access->git_user, password);
	remote->retries_left = json_get_flag(git, "minted") ? REMOTE_RETRIES : 0;
}

static char *make_plain(const char *text)
{
	owned(char) start = text_format("%.*s", TEXT_MAX, text);

	return text_one_line(start);
}

int forge_reply_accept(enum forge_request kind, const json_t *arguments, const json_t *reply,
		       const struct forge_config *config, struct remote *remote, struct error *err)
{
	const struct request_type *type = type_of(kind);
	const struct forge_access *access = forge_access_of(config);
	const char *failure = json_get_text(reply, "error"), *hint = json_get_text(reply, "hint");

	set_git_credentials(json_object_get(reply, "git"), access, remote);
	if (failure) {
		owned(char) text = make_plain(failure);

		error_set(err, FAULT_TRANSIENT, "%s", text);
		text_move(&err->hint, hint ? make_plain(hint) : NULL);
		return -1;
	}
	if (!json_is_object(reply) || (type->is_valid && !type->is_valid(reply, arguments, access)))
		return error_set(err, FAULT_TRANSIENT,
				 "the process that asks the forge gave a malformed reply");
	return 0;
}

int forge_sign_in_remote(const struct forge_config *config, struct remote *remote,
			 struct error *err)
{
	owned(json) arguments = json_object();
	owned(json) reply = NULL;
	const struct worker_request request = forge_request_build(FORGE_SIGN_IN, arguments, config,
								  remote, NULL);

	if (worker_call(WORKER_FORGE, &request, &reply, err) < 0)
		return -1;
	return forge_reply_accept(FORGE_SIGN_IN, arguments, reply, config, remote, err);
}
