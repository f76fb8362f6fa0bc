/* Issues and checks JSON Web Tokens (RFC 7519). An HS256 key is text, and is used undecoded. */
#pragma once

#include "base/json.h"

enum { JWT_TOKEN_MAX = 8192 };

/* Signs the claims, which are an object. The caller frees the token. */
int jwt_issue(const json_t *claims, const char *key, char **token, struct error *err);
/* The same with RS256, and a private RSA key in PEM. Such tokens are never accepted here. */
int jwt_issue_rsa(const json_t *claims, const char *pem, char **token, struct error *err);

struct jwt_requirements {
	const char *key;
	const char *issuer, *audience; /* what `iss` and `aud` must name, where a token has them */
	int64_t now;
};

/*
 * Gives the caller the claims of a token that the key has signed, that has an `exp`
 * and that is in force. Any other is FAULT_DENIED, with a message that quotes none of it.
 */
int jwt_accept(const char *token, const struct jwt_requirements *required, json_t **claims,
	       struct error *err);
