/* Tokens. The input is tried as one, and signed as claims, to reach what follows the signature. */
#include "fuzz.h"

#include "identity/jwt.h"

static const struct jwt_requirements required = {
	.key = "a key for fuzzing, which has signed no seed",
	.issuer = "paddock",
	.audience = "shop",
	.now = 1000,
};

static void fuzz(const char *bytes, size_t size, const char *text)
{
	owned(json) claims = NULL;
	owned(json) accepted = NULL;
	owned(char) token = NULL;
	scoped(error) err = { 0 };

	assert(jwt_accept(text, &required, &accepted, &err) < 0 && err.kind == FAULT_DENIED);
	if (json_parse(bytes, size, &claims, &err) < 0 || !json_is_object(claims) ||
	    jwt_issue(claims, required.key, &token, &err) < 0 ||
	    jwt_accept(token, &required, &accepted, &err) < 0)
		return;

	/* As text, since a number with a fraction is written to 15 digits. */
	owned(char) given = json_canonical(claims);
	owned(char) taken = json_canonical(accepted);

	assert(text_equal(given, taken));
	assert(json_number_value(json_object_get(accepted, "exp")) > (double)required.now);
}
