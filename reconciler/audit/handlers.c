#include "audit/handlers.h"

#include "audit/history.h"
#include "audit/search.h"
#include "audit/signer.h"
#include "audit/verification.h"
#include "base/text.h"

static void add_entry(json_t *entry, void *entries)
{
	json_array_append(entries, entry);
}

/* It looks for one entry more than fits, to know whether there is another page. */
int audit_search_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	size_t limit = (size_t)json_get_number(arguments, "limit");
	owned(json) filter = json_copy(json_object_get(arguments, "filter"));
	owned(json) entries = json_array();

	json_object_set_new(filter, "limit", json_sprintf("%zu", limit + 1));
	if (audit_search(data_dir, filter, add_entry, entries, err) < 0)
		return -1;

	bool more = json_array_remove(entries, limit) == 0;
	const char *next = more ? json_get_text(json_array_get(entries, limit - 1), "commit") :
				  NULL;

	*result = json_pack("{sO so}", "entries", entries, "next", json_text(next));
	return 0;
}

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
