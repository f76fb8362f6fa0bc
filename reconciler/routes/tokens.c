/* A stack's JWTs. */
#include "routes/handlers.h"
#include "routes/stack_tokens.h"

int post_token(const struct request *request, struct error *err)
{
	struct mint_request mint = { .stack = request->parameter, .actor = request->actor };
	json_t *minted = NULL;

	if (request_allow_text(request, "subject", &mint.subject, err) < 0 ||
	    request_allow_text(request, "ttl", &mint.ttl, err) < 0 ||
	    token_mint(request->daemon, &mint, &minted, err) < 0)
		return -1;
	reply_result(&request->reply, minted);
	return 0;
}

int post_token_verify(const struct request *request, struct error *err)
{
	const char *token = NULL;
	json_t *claims = NULL;

	if (request_need_text(request, "token", &token, err) < 0 ||
	    token_verify(request->daemon, request->parameter, token, &claims, err) < 0)
		return -1;
	reply_result(&request->reply, claims);
	return 0;
}
