/*
 * The route for webhooks. A webhook only causes a fetch, of the repository that it names, so one
 * that is lost, repeated, out of order or untrue does no harm. paddock-api has checked its
 * signature.
 */
#include "routes/webhook.h"

#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "identity/hmac.h"
#include "routes/handlers.h"

static void add_file(struct strings *paths, const char *path)
{
	if (path)
		strings_add_once(paths, path);
}

static void list_files(const struct config *config, struct strings *paths)
{
	add_file(paths, config->forge.webhook_secret_file ? config->forge.webhook_secret_file :
							    config->webhook_secret_file);
	list_each (repo, &config->repos)
		add_file(paths, repo->forge.webhook_secret_file);
}

int webhook_check_secrets(const struct config *config, struct error *err)
{
	scoped(strings) paths = { 0 };

	list_files(config, &paths);
	list_each (path, &paths) {
		scoped(buffer) secret = { 0 };

		if (hmac_read_secret(*path, &secret, err) < 0)
			return -1;
	}
	return 0;
}

int webhook_read_secrets(const struct config *config, struct buffer *secrets, json_t *sizes,
			 struct error *err)
{
	scoped(strings) paths = { 0 };

	list_files(config, &paths);
	if (paths.count == 0) {
		error_set(err, FAULT_DENIED, "this host takes no webhooks");
		return error_hint(err, "set 'webhook_secret_file' in the host's file");
	}
	list_each (path, &paths) {
		scoped(buffer) secret = { 0 };
		scoped(error) failure = { 0 };

		if (hmac_read_secret(*path, &secret, &failure) < 0) {
			log_error(&failure);
			continue;
		}
		buffer_add(secrets, secret.data, secret.size);
		json_array_append_new(sizes, json_integer((json_int_t)secret.size));
	}
	if (secrets->size > 0)
		return 0;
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
		tracker_hurry(call->parts->tracker, json_get_text(call->body, "repository"));
	reply_result(&call->reply, json_pack("{sb}", "fetch", fetch));
	return 0;
}
