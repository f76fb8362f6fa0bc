#include "audit/signer.h"

#include "audit/branch.h"
#include "base/text.h"
#include "identity/signature.h"
#include "model/layout.h"

int signer_describe(const char *data_dir, const char *host, json_t **out, struct error *err)
{
	owned(char) path = layout_path(data_dir, LAYOUT_AUDIT_KEY);
	owned(key) key = NULL;

	if (key_load(path, &key, err) < 0)
		return -1;

	owned(char) principal = text_format(TRAIL_ADDRESS_PREFIX "%s", host);
	owned(char) public = signature_public_text(key_public(key));
	owned(char) line = signature_allowed_signer(key_public(key), principal);

	*out = json_pack("{ss ss ss}", "principal", principal, "key", public, "allowed_signer",
			 line);
	return 0;
}
