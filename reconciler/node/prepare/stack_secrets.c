#include "node/prepare/stack_secrets.h"

#include "base/file.h"
#include "base/text.h"
#include "node/prepare/github.h"
#include "node/sandbox/credentials.h"
#include "node/storage/secret_store.h"
#include "secrets/encrypted.h"
#include "secrets/host_file.h"

static bool can_use_copy(const struct work *work, const struct secret *secret)
{
	return order_restores(work->order) &&
	       stored_secret_exists(work->order->data_dir, work->record, secret);
}

/*
 * An action that nobody asked for keeps an optional secret whose file is gone, since the host's
 * directory may only be missing for now, as after a reboot.
 */
static bool unsets_optional(const struct order *order)
{
	return !order_restores(order) || order->kind == ACTION_RESTART ||
	       order->kind == ACTION_SERVICE;
}

/* The operator fixes this on the host, without a commit, so it is FAULT_TRANSIENT and retried. */
static int refuse_file(const struct release *release, const struct secret *secret,
		       const struct error *failure, struct error *err)
{
	const char *parent = release->spec->parent;
	owned(char) declarer = secret_declarer(release);

	return error_set(err, FAULT_TRANSIENT, "%s; 'paddock secret set %s %s%s' gives it a value",
			 failure->text, parent ? parent : declarer, secret->name,
			 parent ? " --children" : "");
}

static int read_file(struct work *work, const struct secret *secret, struct error *err)
{
	const struct order *order = work->order;
	bool optional = secret->kind == SECRET_OPTIONAL;
	owned(char) path = host_file_of(order->secrets_dir, work->record->release, secret->name);
	owned(char) copy = stored_secret_name(work->record->release, secret);
	owned(char) value = NULL;
	scoped(error) failure = { 0 };

	if (optional && !file_exists(path)) {
		if (unsets_optional(order))
			pairs_set(&work->host_secrets, copy, NULL);
		return 0;
	}
	if (host_file_read(path, &value, &failure) == 0 && !*value && !optional)
		error_set(&failure, FAULT_INPUT, "'%s' is empty", path);
	if (!failure.text) {
		pairs_set(&work->host_secrets, copy, value);
		return 0;
	}
	if (can_use_copy(work, secret) || (optional && order_restores(order)))
		return 0;
	return refuse_file(work->record->release, secret, &failure, err);
}

/* What has run before starts from its copy, and so needs neither the key nor age. */
static int decrypt(struct work *work, const struct secret *secret, struct error *err)
{
	const struct release *release = work->record->release;
	owned(char) copy = stored_secret_name(release, secret);
	owned(char) value = NULL;

	if (encrypted_check_origin(release, err) < 0)
		return -1;
	if (can_use_copy(work, secret))
		return 0;
	if (encrypted_open(work->order->data_dir, release, secret, &value, err) < 0)
		return -1;
	pairs_set(&work->host_secrets, copy, value);
	return 0;
}

int stack_secrets_fetch(struct work *work, struct error *err)
{
	if (!order_starts_services(work->order))
		return 0;
	list_each (secret, &work->record->release->spec->secrets)
		if (secret_is_granted(secret) &&
		    (secret->kind == SECRET_AGE ? decrypt : read_file)(work, secret, err) < 0)
			return error_wrap(err, "secret '%s'", secret->name);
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
