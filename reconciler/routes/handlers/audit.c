/* The routes that read the audit trail. */
#include "audit/signer.h"
#include "base/text.h"
#include "forge/repo_page.h"
#include "routes/handlers.h"

enum { PAGE_DEFAULT = 100, PAGE_MAX = 1000 };

static int check_order(const char *order, struct error *err)
{
	if (!order || text_equal(order, "newest"))
		return 0;
	return error_set(err, FAULT_USAGE, "'order' takes only newest");
}

static int check_verify(const char *verify, struct error *err)
{
	if (!verify || text_equal(verify, "true") || text_equal(verify, "false"))
		return 0;
	return error_set(err, FAULT_USAGE, "'verify' takes true or false");
}

int get_audit(const struct call *call, struct error *err)
{
	const struct setup *setup = call->parts->setup;
	const char *order = json_get_text(call->body, "order");
	const char *verify = json_get_text(call->body, "verify");
	uint64_t limit = PAGE_DEFAULT;

	if (call_allow_count(call, "limit", PAGE_MAX, &limit, err) < 0 ||
	    check_order(order, err) < 0 || check_verify(verify, err) < 0)
		return -1;

	scoped(repo_page) page = repo_page_of_main(setup->config, setup->remote.shown_url);
	owned(char) commit_url = repo_page_commits(&page);

	/* A caller who names no order expects every page but the last to be full. */
	return call_pass_to_worker(
		call, "audit",
		json_pack("{so so si sb sb so}", "filter", json_deep_copy(call->body), "after",
			  json_text(json_get_text(call->body, "after")), "limit", (int)limit,
			  "quick", order != NULL, "verify", text_equal(verify, "true"),
			  "commit_url", json_text(commit_url)),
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
