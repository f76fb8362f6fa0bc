#include "forge/client/forge.h"

#include "base/clock.h"
#include "base/text.h"

#define OPERATIONS_ROW(kind, access, operations) [kind] = &(operations),

static const struct forge_operations *const operations_by_kind[] = { FORGE_TABLE(OPERATIONS_ROW) };

static struct rate_limit limit_from_json(const json_t *json)
{
	return (struct rate_limit){ json_get_number(json, "until_ms"),
				    json_get_number(json, "times") };
}

static json_t *limit_to_json(const struct rate_limit *limit)
{
	return json_pack("{sI sI}", "until_ms", (json_int_t)limit->until_ms, "times",
			 (json_int_t)limit->times);
}

static void restore_carried(struct forge *forge, const json_t *carried)
{
	forge->token = text_copy(json_get_text(carried, "token"));
	forge->renew_at = json_get_number(carried, "renew_at");
	forge->expires_at = json_get_number(carried, "expires_at");
	forge->login = text_copy(json_get_text(carried, "login"));
	forge->new_until_ms = json_get_number(carried, "new_until_ms");
	forge->next_write_ms = json_get_number(carried, "next_write_ms");
	forge->token_limit = limit_from_json(json_object_get(carried, "token_limit"));
	forge->app_limit = limit_from_json(json_object_get(carried, "app_limit"));
	forge->listing = json_incref(json_object_get(carried, "listing"));
}

static json_t *carried_to_json(const struct forge *forge)
{
	/* A token that does not expire comes from a file, which may change at any time. */
	bool minted = forge->expires_at != 0;

	return json_pack("{ss* ss* sI sI sI sI so so sO*}", "token", minted ? forge->token : NULL,
			 "login", minted ? forge->login : NULL, "renew_at",
			 (json_int_t)forge->renew_at, "expires_at", (json_int_t)forge->expires_at,
			 "new_until_ms", (json_int_t)forge->new_until_ms, "next_write_ms",
			 (json_int_t)forge->next_write_ms, "token_limit",
			 limit_to_json(&forge->token_limit), "app_limit",
			 limit_to_json(&forge->app_limit), "listing", forge->listing);
}

int forge_open(const json_t *arguments, struct forge **out, struct error *err)
{
	owned(forge) forge = xalloc(sizeof(*forge));

	if (forge_config_from_json(json_object_get(arguments, "forge"), &forge->config, err) < 0 ||
	    forge_config_complete(&forge->config, json_get_text(arguments, "repo"), err) < 0)
		return -1;
	forge->name = forge_access_of(&forge->config)->name;
	forge->operations = operations_by_kind[forge->config.kind];
	forge->credential = json_incref(json_object_get(arguments, "credential"));
	forge->never_pushes = json_get_flag(arguments, "never_pushes");
	restore_carried(forge, json_object_get(arguments, "carried"));
	*out = take(forge);
	return 0;
}

void forge_free(struct forge *forge)
{
	forge_config_release(&forge->config);
	json_decref(forge->credential);
	http_free(forge->http);
	free(forge->token);
	free(forge->login);
	json_decref(forge->listing);
	free(forge);
}

static bool holds_token_until(const struct forge *forge, int64_t moment)
{
	return forge->token && (!forge->expires_at || clock_now() < moment);
}

int forge_sign_in(struct forge *forge, struct error *err)
{
	return holds_token_until(forge, forge->renew_at) ? 0 :
							   forge->operations->sign_in(forge, err);
}

int forge_credential(const struct forge *forge, const char **secret, struct error *err)
{
	const char *failure = json_get_text(forge->credential, "error");

	*secret = json_get_text(forge->credential, "secret");
	if (*secret)
		return 0;
	error_set(err, FAULT_INPUT, "%s", failure ? failure : "the request has no credential");
	text_set(&err->hint, json_get_text(forge->credential, "hint"));
	return -1;
}

void forge_add_carried(const struct forge *forge, json_t *reply)
{
	json_object_set_new(reply, "carried", carried_to_json(forge));
	if (holds_token_until(forge, forge->expires_at))
		json_object_set_new(reply, "git",
				    json_pack("{ss sb}", "password", forge->token, "minted",
					      forge->expires_at != 0));
}
