#include "node/front/caddy_credentials.h"

#include <string.h>

#include "base/base64.h"
#include "base/text.h"
#include "identity/keyring.h"
#include "node/front/caddy_json.h"

/* Each takes the separator on one side with it: the first at the start, the second elsewhere. */
#define LEADING_PASSES "(?i)^(\\s*__Host-paddock[^;]*(;\\s*|$))+"
#define LATER_PASS "(?i);\\s*__Host-paddock[^;]*"

#define KEY_OR_SESSION API_KEY_PREFIX "([0-9a-f]{64}|session_)"
#define ISSUER_CLAIM "\"iss\":\"" API_TOKEN_ISSUER "\""

/*
 * The characters that stand for the claim in a token's payload, if `offset` bytes come before it.
 * Those at its ends that also hold bits of its neighbours are left out. None of the rest is one of
 * the two in which base64 and base64url differ.
 */
static char *encoded_claim(size_t offset)
{
	scoped(buffer) bytes = { 0 };

	buffer_printf(&bytes, "%*s" ISSUER_CLAIM, (int)offset, "");

	owned(char) text = base64_encode(&bytes);
	size_t start = (offset * 8 + 5) / 6, end = bytes.size * 8 / 6;

	return text_slice(text + start, end - start);
}

/* Matches the whole of a header that has one of them anywhere. */
static char *credential_expression(void)
{
	scoped(buffer) expression = { 0 };

	buffer_add_text(&expression, "^.*(" KEY_OR_SESSION);
	for (size_t offset = 0; offset < 3; offset++) {
		owned(char) claim = encoded_claim(offset);

		buffer_printf(&expression, "|\\.[\\w-]*%s", claim);
	}
	buffer_add_text(&expression, ").*$");
	return buffer_take(&expression);
}

static json_t *erase(const char *expression)
{
	return json_pack("{ss}", "search_regexp", expression);
}

static json_t *delete_if_empty(const char *header)
{
	json_t *has_text = json_pack("{s{s{ss}}}", "header_regexp", header, "pattern", "\\S");

	return caddy_route(caddy_not(has_text),
			   caddy_change_headers(json_pack("{s[s]}", "delete", header)));
}

/* Caddy applies a replacement to each header of that name. */
json_t *caddy_remove_credentials(void)
{
	owned(char) credential = credential_expression();
	json_t *changes = json_pack("{s[s] s{s[oo] s[o]}}", "delete", "Paddock-Authorization",
				    "replace", "Cookie", erase(LEADING_PASSES), erase(LATER_PASS),
				    "Authorization", erase(credential));

	return caddy_subroute(caddy_list(caddy_route(NULL, caddy_change_headers(changes)),
					 delete_if_empty("Cookie"),
					 delete_if_empty("Authorization")));
}
