#include "forge/client/oauth.h"

#include <string.h>

#include "base/text.h"
#include "forge/client/call.h"
#include "forge/token.h"

static char *encode_form(const struct pairs *grant)
{
	struct buffer form = { 0 };

	buffer_add_text(&form, "grant_type=authorization_code");
	list_each (field, grant) {
		owned(char) value = text_url_escape(field->value);

		buffer_printf(&form, "&%s=%s", field->key, value);
	}
	return buffer_take(&form);
}

/* The secret goes to the server that has the API, wherever browsers are sent. */
static int post_grant(struct forge *forge, const struct pairs *grant, json_t **answer,
		      struct error *err)
{
	owned(char) site = forge_config_site(&forge->config);
	owned(char) url = text_format("%s/login/oauth/access_token", site);
	owned(char) form = encode_form(grant);
	scoped(strings) headers = { 0 };
	scoped(http_reply) reply = { 0 };

	strings_add_many(&headers, "Accept: application/json",
			 "Content-Type: application/x-www-form-urlencoded");
	if ((!forge->http && http_open(&forge->http, err) < 0) ||
	    http_send(forge->http, &(struct http_request){ "POST", url, &headers, form }, &reply,
		      err) < 0)
		return error_wrap(err, "no answer from %s", site);
	*answer = json_loadb(buffer_text(&reply.body), reply.body.size, 0, NULL);
	/* GitHub refuses with the status 200, and Gitea with 400. */
	if (json_get_text(*answer, "error") ||
	    forge_is_token(json_get_text(*answer, "access_token")))
		return 0;
	return error_set(err, FAULT_TRANSIENT, "the forge answers %ld to POST %s, with no token",
			 reply.status, url);
}

/* The forge's own words, unless they repeat the client secret. */
static void explain_refusal(const json_t *answer, const struct pairs *grant, struct error *refusal)
{
	const char *secret = pairs_get(grant, "client_secret");
	const char *words = json_get_text(answer, "error_description");

	if (!words || !*words)
		words = json_get_text(answer, "error");
	error_set(refusal, FAULT_DENIED, "%.200s",
		  secret && strstr(words, secret) ? "no reason can be shown" : words);
}

int oauth_identify_person(struct forge *forge, const struct pairs *grant,
			  struct forge_person *person, struct error *refusal, struct error *err)
{
	owned(json) answer = NULL;

	if (post_grant(forge, grant, &answer, err) < 0)
		return -1;
	if (json_get_text(answer, "error")) {
		explain_refusal(answer, grant, refusal);
		return 0;
	}

	scoped(call) call = { .path = "/user", .bearer = json_get_text(answer, "access_token") };
	/* A rate limit that this call meets is the person's, and must not hold up Paddock's calls.
	 */
	const struct rate_limit own_limit = forge->token_limit;
	int result = call_make(forge, &call, err);

	forge->token_limit = own_limit;
	if (result < 0) {
		text_set(&err->hint, NULL); /* it is about Paddock's own token */
		return error_wrap(err, "cannot learn who has signed in");
	}
	if (!forge_is_account(call.result)) {
		error_set(refusal, FAULT_DENIED, "the account has no login that Paddock can use");
		return 0;
	}
	person->id = json_get_number(call.result, "id");
	person->login = text_copy(json_get_text(call.result, "login"));
	return 0;
}
