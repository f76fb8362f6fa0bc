/* The routes that read the audit trail. */
#include "audit/signer.h"
#include "routes/handlers.h"

enum { PAGE_DEFAULT = 100, PAGE_MAX = 1000 };

int get_audit(const struct call *call, struct error *err)
{
	uint64_t limit = PAGE_DEFAULT;

	if (call_allow_count(call, "limit", PAGE_MAX, &limit, err) < 0)
		return -1;
	return call_pass_to_worker(call, "audit",
				   json_pack("{so si}", "filter", json_deep_copy(call->body),
					     "limit", (int)limit),
				   err);
}

int get_audit_key(const struct call *call, struct error *err)
{
	const struct route_parts *parts = call->parts;
	json_t *signer = NULL;

	if (signer_describe(parts->setup->data_dir, parts->setup->settings.host, &signer, err) < 0)
		return -1;
	reply_result(&call->reply, signer);
	return 0;
}

int get_audit_verify(const struct call *call, struct error *err)
{
	return call_pass_to_worker(call, "verdict", json_object(), err);
}
