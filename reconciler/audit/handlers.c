#include "audit/handlers.h"

#include "audit/history.h"
#include "audit/signer.h"
#include "audit/verification.h"
#include "base/text.h"

int audit_verify_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	scoped(history) history = { 0 };
	scoped(verification) verification = { 0 };
	owned(json) signer = NULL;

	if (history_open(&history, data_dir, err) < 0 ||
	    signer_describe(data_dir, history.host, &signer, err) < 0)
		return -1;

	owned(char) branch = text_format(TRAIL_BRANCH_PREFIX "%s", history.host);
	const struct verification_query query = { history.repo, history.host, history.tip,
						  json_get_text(signer, "key") };

	if (verification_run(&query, &verification, err) < 0)
		return -1;
	*result = json_pack("{sb sb so s[o]}", "ok", !verification.reason, "key_known", true,
			    "data_dir", json_text(data_dir), "trails",
			    verification_to_json(branch, history.tip, &verification));
	return 0;
}
