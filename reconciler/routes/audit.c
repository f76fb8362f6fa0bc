/* Reading the audit trail. */
#include "audit/signer.h"
#include "routes/handlers.h"

enum { PAGE_DEFAULT = 100, PAGE_MAX = 1000 };

int get_audit(const struct request *request, struct error *err)
{
	uint64_t limit = PAGE_DEFAULT;

	if (request_allow_count(request, "limit", PAGE_MAX, &limit, err) < 0)
		return -1;
	return request_delegate(request, "audit",
				json_pack("{so si}", "filter", json_deep_copy(request->body),
					  "limit", (int)limit),
				err);
}

int get_audit_key(const struct request *request, struct error *err)
{
	const struct daemon *daemon = request->daemon;
	json_t *signer = NULL;

	if (signer_describe(daemon->setup->data_dir, daemon->setup->settings.host, &signer, err) <
	    0)
		return -1;
	reply_result(&request->reply, signer);
	return 0;
}

int get_audit_verify(const struct request *request, struct error *err)
{
	return request_delegate(request, "verdict", json_object(), err);
}
