#include "forge/forge.h"

#include "base/clock.h"
#include "base/text.h"
#include "forge/client.h"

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

static void recall(struct forge *forge, const json_t *memory)
{
	forge->token = text_copy(json_get_text(memory, "token"));
	forge->renew_at = json_get_number(memory, "renew_at");
	forge->expires_at = json_get_number(memory, "expires_at");
	forge->login = text_copy(json_get_text(memory, "login"));
	forge->new_until_ms = json_get_number(memory, "new_until_ms");
	forge->next_write_ms = json_get_number(memory, "next_write_ms");
	forge->token_limit = limit_from_json(json_object_get(memory, "token_limit"));
	forge->app_limit = limit_from_json(json_object_get(memory, "app_limit"));
	forge->listing = json_incref(json_object_get(memory, "listing"));
}

json_t *forge_memory(const struct forge *forge)
{
	/* A token that lasts comes from a file, which may be given another at any time. */
	bool minted = forge->expires_at != 0;

	return json_pack("{ss* ss* sI sI sI sI so so sO*}", "token", minted ? forge->token : NULL,
			 "login", minted ? forge->login : NULL, "renew_at",
			 (json_int_t)forge->renew_at, "expires_at", (json_int_t)forge->expires_at,
			 "new_until_ms", (json_int_t)forge->new_until_ms, "next_write_ms",
			 (json_int_t)forge->next_write_ms, "token_limit",
			 limit_to_json(&forge->token_limit), "app_limit",
			 limit_to_json(&forge->app_limit), "listing", forge->listing);
}

int forge_open(const json_t *config, const char *repo, const json_t *memory, struct forge **out,
	       struct error *err)
{
	owned(forge) forge = xalloc(sizeof(*forge));

	if (forge_config_from_json(config, &forge->config, err) < 0 ||
	    forge_config_complete(&forge->config, repo, err) < 0)
		return -1;
	forge->dialect = forge->config.kind == FORGE_GITHUB ? &dialect_github : &dialect_gitea;
	recall(forge, memory);
	*out = take(forge);
	return 0;
}

void forge_free(struct forge *forge)
{
	forge_config_release(&forge->config);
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
	return holds_token_until(forge, forge->renew_at) ? 0 : forge->dialect->sign_in(forge, err);
}

json_t *forge_git_credentials(const struct forge *forge)
{
	if (!holds_token_until(forge, forge->expires_at))
		return NULL;
	return json_pack("{ss ss sb}", "user", forge->dialect->git_user, "password", forge->token,
			 "minted", forge->expires_at != 0);
}
