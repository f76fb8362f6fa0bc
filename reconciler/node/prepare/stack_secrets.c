#include "node/prepare/stack_secrets.h"

#include "base/file.h"
#include "base/text.h"
#include "node/prepare/github.h"
#include "node/sandbox/credentials.h"
#include "node/storage/secret_store.h"

/*
 * An action that nobody asked for keeps an optional secret whose file is gone, since the host's
 * directory may only be missing for now, as after a reboot.
 */
static bool unsets_optional(const struct order *order)
{
	return !order_restores(order) || order->kind == ACTION_RESTART ||
	       order->kind == ACTION_SERVICE;
}

static int fetch(struct work *work, const struct secret *secret, struct error *err)
{
	const char *name = secret->name;
	bool optional = secret->kind == SECRET_OPTIONAL;
	const struct order *order = work->order;
	owned(char) path = host_secret_path(order->secrets_dir, work->record, name);
	owned(char) value = NULL;
	scoped(error) failure = { 0 };

	if (host_secret_read(path, optional, &value, &failure) == 0) {
		pairs_set(&work->host_secrets, name, value);
		return 0;
	}
	if (optional && !file_exists(path)) {
		if (unsets_optional(order))
			pairs_set(&work->host_secrets, name, NULL);
		return 0;
	}
	if (order_restores(order) &&
	    (optional || stored_host_secret_exists(order->data_dir, work->record, name)))
		return 0;
	/*
	 * The operator fixes this on the host, without a commit, so it is FAULT_TRANSIENT and gets
	 * retried.
	 */
	return error_set(err, FAULT_TRANSIENT, "secret '%s': %s", name, failure.text);
}

int stack_secrets_fetch(struct work *work, struct error *err)
{
	if (!order_starts_services(work->order))
		return 0;
	list_each (secret, &work->record->release->spec->secrets)
		if (secret_is_granted(secret) && fetch(work, secret, err) < 0)
			return -1;
	return order_restores(work->order) ? 0 : github_require(work->order, err);
}

int stack_secrets_provide(struct work *work, struct error *err)
{
	scoped(stored_secrets) stored = { 0 };

	if (stored_secrets_prepare(work->order->data_dir, work->record, &work->host_secrets,
				   &stored, err) < 0)
		return -1;
	if (credentials_publish(work->record, stored.jwt_root, &stored.values, err) < 0)
		return -1;
	return github_provide(work, err);
}
