/* A stack's JWTs. */
#include "routes/handlers.h"
#include "routes/stack_tokens.h"

int post_token(const struct call *call, struct error *err)
{
	struct mint_request mint = { .stack = call->parameter, .actor = call->actor };
	json_t *minted = NULL;

	if (call_allow_text(call, "subject", &mint.subject, err) < 0 ||
	    call_allow_text(call, "ttl", &mint.ttl, err) < 0 ||
	    token_mint(call->parts, &mint, &minted, err) < 0)
		return -1;
	reply_result(&call->reply, minted);
	return 0;
}

int post_token_verify(const struct call *call, struct error *err)
{
	const char *token = NULL;
	json_t *claims = NULL;

	if (call_need_text(call, "token", &token, err) < 0 ||
	    token_verify(call->parts, call->parameter, token, &claims, err) < 0)
		return -1;
	reply_result(&call->reply, claims);
	return 0;
}
