/* Every call of libjwt is here, because its major versions have different interfaces. */
#include "identity/jwt.h"

#include <jwt.h>
#include <string.h>

#include "base/text.h"

/* RFC 7518 asks for a key as long as the hash. With an empty one, libjwt checks nothing. */
enum { KEY_MIN = 32 };

DEFINE_OWNED_AS(jwt, jwt_t, jwt_free)

static int check_key(const char *key, struct error *err)
{
	if (strlen(key) < KEY_MIN)
		return error_set(err, FAULT_INPUT, "the key is shorter than %d bytes", KEY_MIN);
	return 0;
}

static bool sign(const json_t *claims, jwt_alg_t algorithm, const char *key, char **token)
{
	owned(char) text = json_canonical(claims);
	owned(jwt) jwt = NULL;

	if (jwt_new(&jwt) != 0 || jwt_add_grants_json(jwt, text) != 0 ||
	    jwt_set_alg(jwt, algorithm, (const unsigned char *)key, (int)strlen(key)) != 0)
		return false;
	*token = jwt_encode_str(jwt);
	return *token != NULL;
}

int jwt_issue(const json_t *claims, const char *key, char **token, struct error *err)
{
	if (check_key(key, err) < 0)
		return -1;
	if (!sign(claims, JWT_ALG_HS256, key, token))
		return error_set(err, FAULT_TRANSIENT, "cannot sign the token");
	return 0;
}

int jwt_issue_rsa(const json_t *claims, const char *pem, char **token, struct error *err)
{
	/* OpenSSL would ask a terminal for the passphrase. */
	if (strstr(pem, "ENCRYPTED") || !sign(claims, JWT_ALG_RS256, pem, token))
		return error_set(err, FAULT_INPUT,
				 "this is not an unencrypted private RSA key in PEM");
	return 0;
}

static int refuse(struct error *err, const char *why)
{
	return error_set(err, FAULT_DENIED, "the token %s", why);
}

static int read_signed_claims(const char *token, const char *key, json_t **claims,
			      struct error *err)
{
	owned(jwt) jwt = NULL;

	if (strlen(token) > JWT_TOKEN_MAX)
		return refuse(err, "is too long");
	if (jwt_decode(&jwt, token, (const unsigned char *)key, (int)strlen(key)) != 0)
		return refuse(err, "is malformed, or was not signed with this key");
	/* libjwt goes by the algorithm that the token itself names. */
	if (jwt_get_alg(jwt) != JWT_ALG_HS256)
		return refuse(err, "is not signed with HS256");

	owned(char) extensions = jwt_get_headers_json(jwt, "crit");
	owned(char) text = jwt_get_grants_json(jwt, NULL);

	if (extensions)
		return refuse(err, "demands extensions, with 'crit'");
	if (!text || json_parse(text, strlen(text), claims, err) < 0)
		return refuse(err, "has malformed claims");
	return 0;
}

static bool is_text(const json_t *value, const char *text)
{
	return text_equal(json_string_value(value), text);
}

static bool names_audience(const json_t *claim, const char *audience)
{
	json_each (item, claim)
		if (is_text(item, audience))
			return true;
	return is_text(claim, audience);
}

/* libjwt looks at none of these. A time may have a fraction. */
static int check_claims(const json_t *claims, const struct jwt_requirements *required,
			struct error *err)
{
	const json_t *expiry = json_object_get(claims, "exp");
	const json_t *start = json_object_get(claims, "nbf");
	const json_t *issuer = json_object_get(claims, "iss");
	const json_t *audience = json_object_get(claims, "aud");
	double now = (double)required->now;

	if (!json_is_number(expiry))
		return refuse(err, "needs 'exp', as a number");
	if (json_number_value(expiry) <= now)
		return refuse(err, "has expired");
	if (start && (!json_is_number(start) || json_number_value(start) >= now + 1))
		return refuse(err, "is not valid yet, by its 'nbf'");
	if (issuer && !is_text(issuer, required->issuer))
		return error_set(err, FAULT_DENIED, "the token's 'iss' is not '%s'",
				 required->issuer);
	if (audience && !names_audience(audience, required->audience))
		return error_set(err, FAULT_DENIED, "the token's 'aud' does not name '%s'",
				 required->audience);
	return 0;
}

int jwt_accept(const char *token, const struct jwt_requirements *required, json_t **claims,
	       struct error *err)
{
	owned(json) found = NULL;

	if (check_key(required->key, err) < 0 ||
	    read_signed_claims(token, required->key, &found, err) < 0 ||
	    check_claims(found, required, err) < 0)
		return -1;
	*claims = take(found);
	return 0;
}
