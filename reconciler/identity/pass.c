#include "identity/pass.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <string.h>

#include "base/text.h"

/* A change of the format changes this, so that older passes are refused. */
#define PURPOSE "paddock pass 1"

static const char *const kind_names[] = {
	[GROUNDS_SESSION] = "session", [GROUNDS_SHARE] = "share"
};

void grounds_release(struct grounds *grounds)
{
	text_set(&grounds->id, NULL);
}

char *pass_issue(const struct pass_scope *scope, const struct grounds *grounds)
{
	const char *kind = kind_names[grounds->kind];
	owned(char) message = text_format(PURPOSE "\n%s\n%s\n%s\n%s", scope->site,
					  scope->incarnation, kind, grounds->id);
	unsigned char digest[EVP_MAX_MD_SIZE];
	unsigned size = 0;

	if (!HMAC(EVP_sha256(), scope->secret, (int)strlen(scope->secret),
		  (const unsigned char *)message, strlen(message), digest, &size))
		out_of_memory();

	owned(char) signature = text_hex(digest, size);

	return text_format("%s.%s.%s", kind, grounds->id, signature);
}

bool pass_read(const struct pass_scope *scope, const char *pass, struct grounds *grounds)
{
	const char *dot = pass ? strchr(pass, '.') : NULL;

	if (!dot)
		return false;

	/* The pass is made again from what it claims, and must then be the same. */
	scoped(grounds) claimed = { text_after(pass, kind_names[GROUNDS_SHARE]) ? GROUNDS_SHARE :
										  GROUNDS_SESSION,
				    text_slice(dot + 1, strcspn(dot + 1, ".")) };
	owned(char) expected = pass_issue(scope, &claimed);

	if (strlen(pass) != strlen(expected) || CRYPTO_memcmp(pass, expected, strlen(pass)) != 0)
		return false;
	*grounds = (struct grounds){ claimed.kind, take(claimed.id) };
	return true;
}
