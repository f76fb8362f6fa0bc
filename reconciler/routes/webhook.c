/*
 * The route for webhooks. A webhook only causes a fetch, and nothing in it is believed, so one that
 * is lost, repeated or out of order does no harm. paddock-api has checked its signature.
 */
#include "routes/webhook.h"

#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "identity/hmac.h"
#include "routes/handlers.h"

const char *webhook_secret_file(const struct config *config)
{
	return config->forge.webhook_secret_file ? config->forge.webhook_secret_file :
						   config->webhook_secret_file;
}

int webhook_read_secret(const struct config *config, struct buffer *secret, struct error *err)
{
	const char *path = webhook_secret_file(config);

	if (!path) {
		error_set(err, FAULT_DENIED, "this host takes no webhooks");
		return error_hint(err, "set 'webhook_secret_file' in the host's file");
	}
	if (hmac_read_secret(path, secret, err) == 0)
		return 0;
	log_error(err);
	return error_set(err, FAULT_TRANSIENT, "this host cannot use its webhook secret");
}

/*
 * Each push of an audit branch comes back as a webhook, which needs no fetch. `opening` is the
 * start of the body, where GitHub and Gitea name the ref. A sender that names it later causes one
 * fetch that finds nothing new.
 */
static bool is_audit_push(const char *opening)
{
	static const char *const tokens[] = { "{", "\"ref\"", ":", "\"refs/heads/paddock/audit/" };
	const char *rest = opening;

	for (size_t i = 0; rest && i < ARRAY_SIZE(tokens); i++)
		rest = text_after(rest + strspn(rest, " \t\r\n"), tokens[i]);
	return rest != NULL;
}

int post_webhook(const struct call *call, struct error *err UNUSED)
{
	bool fetch = !is_audit_push(json_get_text(call->body, "opening"));

	if (fetch)
		tracker_hurry(call->parts->tracker);
	reply_result(&call->reply, json_pack("{sb}", "fetch", fetch));
	return 0;
}
