#include "node/prepare/stack_gateways.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/network/gateway_proxy.h"
#include "secrets/encrypted.h"
#include "secrets/host_file.h"
#include "spec/stack/gateways.h"

static char *copies_directory(const struct work *work)
{
	return layout_stack_path(work->order->data_dir, work->record->incarnation,
				 STACK_GATEWAY_SECRETS);
}

/* The path follows from where the value comes from, so a copy never stands in for another. */
static char *copy_path(const struct work *work, const struct gateway *gateway)
{
	const char *parent = work->record->release->spec->parent;
	owned(char) source = text_format("%s %s", parent ? parent : "",
					 gateway->ciphertext ? gateway->ciphertext : "");
	owned(char) digest = digest_text(source);
	owned(char) directory = copies_directory(work);

	return text_format("%s/%s.%s", directory, gateway->secret, digest);
}

static int decrypt(const struct work *work, const struct gateway *gateway, char **value,
		   struct error *err)
{
	const struct secret secret = { gateway->secret, SECRET_AGE, gateway->ciphertext };

	if (encrypted_open(work->order->data_dir, work->record->release, &secret, value, err) < 0)
		return -1;
	return gateway_check_value(*value, err);
}

/* The operator fixes a failure on the host, without a commit, so it is retried. */
static int read_file(const struct work *work, const struct gateway *gateway, char **value,
		     struct error *err)
{
	const struct release *release = work->record->release;
	const char *parent = release->spec->parent;
	owned(char) path = host_file_of(work->order->secrets_dir, release, gateway->secret);
	owned(char) declarer = secret_declarer(release);
	scoped(error) failure = { 0 };

	if (host_file_read(path, value, &failure) == 0 &&
	    gateway_check_value(*value, &failure) == 0)
		return 0;
	return error_set(err, FAULT_TRANSIENT, "%s; 'paddock secret set %s %s%s' gives it a value",
			 failure.text, parent ? parent : declarer, gateway->secret,
			 parent ? " --children" : "");
}

static int fetch(struct work *work, const struct gateway *gateway, struct error *err)
{
	owned(char) copy = copy_path(work, gateway);
	owned(char) value = NULL;

	if (gateway->ciphertext && file_exists(copy))
		return 0;
	if ((gateway->ciphertext ? decrypt : read_file)(work, gateway, &value, err) < 0)
		return error_wrap(err, "secret '%s' of gateway '%s'", gateway->secret,
				  gateway->name);
	pairs_set(&work->host_secrets, copy, value);
	return 0;
}

/*
 * A restriction can give a gateway another secret, and must not fail for lack of it. Nor may an
 * action that brings back what has run before. These go on with the copy, or else with a gateway
 * that refuses every request and says why.
 */
int stack_gateways_fetch(struct work *work, struct error *err)
{
	const struct order *order = work->order;
	bool restricts = order->kind == ACTION_RESTRICT;

	if (!order_starts_services(order) && !restricts)
		return 0;
	list_each (gateway, &work->record->release->spec->gateways) {
		scoped(error) ignored = { 0 };

		if (restricts || order_restores(order))
			fetch(work, gateway, &ignored);
		else if (fetch(work, gateway, err) < 0)
			return -1;
	}
	return 0;
}

/* Adds the gateway's value to `secrets` if there is any, and keeps a new one as the copy. */
static int keep(const struct work *work, const struct gateway *gateway, struct pairs *secrets,
		struct error *err)
{
	owned(char) path = copy_path(work, gateway);
	owned(char) directory = copies_directory(work);
	owned(char) kept = file_read_text(path);
	const char *fresh = pairs_get(&work->host_secrets, path);
	scoped(buffer) contents = { 0 };

	if (fresh || kept)
		pairs_set(secrets, gateway->name, fresh ? fresh : kept);
	if (!fresh || text_equal(fresh, kept))
		return 0;
	buffer_add_text(&contents, fresh);
	return host_file_write(directory, path, &contents, err);
}

static void list_copies(const struct work *work, const struct release *release,
			struct strings *paths)
{
	list_each (gateway, &release->spec->gateways) {
		owned(char) path = copy_path(work, gateway);

		strings_add(paths, path);
	}
}

int stack_gateways_prune(struct work *work, struct error *err)
{
	owned(char) directory = copies_directory(work);
	scoped(strings) wanted = { 0 };
	scoped(strings) names = { 0 };

	list_copies(work, work->record->release, &wanted);
	if (work->record->fallback)
		list_copies(work, work->record->fallback, &wanted);
	if (directory_list(directory, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", directory, *name);

		if (!strings_contain(&wanted, path) && file_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

int stack_gateways_provide(struct work *work, struct error *err)
{
	scoped(pairs) secrets = { 0 };

	list_each (gateway, &work->record->release->spec->gateways)
		if (keep(work, gateway, &secrets, err) < 0)
			return error_wrap(err, "cannot keep the secret of gateway '%s'",
					  gateway->name);
	if (gateway_proxy_set(work->host, work->record, &secrets, err) < 0)
		return -1;
	return stack_gateways_prune(work, err);
}
