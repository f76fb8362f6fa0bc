#include "git/signed_head.h"

#include <string.h>

#include "base/text.h"
#include "git/remote.h"

#define FINGERPRINT_PREFIX "SHA256:"

enum { FINGERPRINT_LENGTH = 50 };

void signed_head_command(const char *mirror, const char *allowed_signers, enum signed_kind kind,
			 const char *object, struct process *command)
{
	remote_mirror_command(mirror, command);
	/* Root's own OpenPGP and X.509 keyrings must not vouch for a head. */
	strings_add_many(&command->argv, "-c", "gpg.openpgp.program=false", "-c",
			 "gpg.x509.program=false", "-c", "gpg.ssh.program=ssh-keygen", "-c",
			 "gpg.minTrustLevel=fully", "-c");
	strings_addf(&command->argv, "gpg.ssh.allowedSignersFile=%s", allowed_signers);
	strings_add(&command->argv, kind == SIGNED_TAG ? "verify-tag" : "verify-commit");
	strings_addf(&command->argv, kind == SIGNED_TAG ? "%s" : "%s^{commit}", object);
}

char *signed_head_explain(const char *allowed_signers, const char *stderr_text)
{
	const char *fingerprint = strstr(stderr_text, FINGERPRINT_PREFIX);

	if (!*stderr_text || strstr(stderr_text, "no signature found") ||
	    strstr(stderr_text, "cannot verify a non-tag"))
		return NULL;
	if (text_after(stderr_text, "Good ") && fingerprint)
		return text_format("is signed by the key %.*s, which %s does not allow",
				   (int)MIN(strcspn(fingerprint, "\n"), FINGERPRINT_LENGTH),
				   fingerprint, allowed_signers);

	owned(char) first = text_slice(stderr_text, MIN(strcspn(stderr_text, "\r\n"), 200));
	owned(char) said = text_one_line(first);

	return text_format("has a signature that is not valid: %s", said);
}
