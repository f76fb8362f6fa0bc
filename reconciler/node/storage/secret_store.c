#include "node/storage/secret_store.h"

#include <string.h>

#include "base/digest.h"
#include "base/failpoint.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/storage/inventory.h"
#include "node/storage/missing.h"
#include "secrets/host_file.h"
#include "secrets/request_secrets.h"
#include "spec/stack/secrets.h"

enum { RANDOM_BYTES = 32 };

static char *kind_path(const char *data_dir, const struct record *record, const char *kind)
{
	owned(char) below = text_format("secrets/%s", kind);

	return layout_stack_path(data_dir, record->incarnation, below);
}

static char *value_path(const char *data_dir, const struct record *record, const char *kind,
			const char *name)
{
	owned(char) directory = kind_path(data_dir, record, kind);

	return text_format("%s/%s", directory, name);
}

static char *root_path(const char *data_dir, const struct record *record)
{
	owned(char) generation = text_format("%u", record->key_generation);

	return value_path(data_dir, record, "jwt", generation);
}

char *stored_secret_name(const struct release *release, const struct secret *secret)
{
	if (secret->kind == SECRET_OPTIONAL)
		return text_format("%s.optional", secret->name);
	if (secret->kind != SECRET_AGE)
		return text_copy(secret->name);

	/* With the parent in it, a child that takes over data finds no copy made for another. */
	const char *parent = release->spec->parent;
	owned(char) source = text_format("%s %s", parent ? parent : "", secret->ciphertext);
	owned(char) digest = digest_text(source);

	return text_format("%s.%s", secret->name, digest);
}

/* All the kinds that are granted share a directory, so that they are withdrawn alike. */
static char *secret_path(const char *data_dir, const struct record *record,
			 const struct release *release, const struct secret *secret)
{
	owned(char) name = stored_secret_name(release, secret);

	return value_path(data_dir, record,
			  secret_is_granted(secret) ? "host" : secret_kind_name(secret->kind),
			  name);
}

static int read_text(const char *path, char **value, struct error *err)
{
	scoped(buffer) contents = { 0 };

	if (file_read(path, SECRET_VALUE_MAX, &contents, err) < 0)
		return -1;
	if (strlen(buffer_text(&contents)) != contents.size)
		return error_set(err, FAULT_INPUT, "'%s' holds a NUL byte", path);
	*value = text_copy(buffer_text(&contents));
	return 0;
}

static int read_value(const char *path, char **value, struct error *err)
{
	if (read_text(path, value, err) < 0)
		return -1;
	return **value ? 0 : error_set(err, FAULT_INPUT, "'%s' is empty", path);
}

/* The directory is synced too, or a power cut could lose it with the durable file in it. */
static int make_durable_directory(const char *path, struct error *err)
{
	owned(char) parent = path_parent(path);

	return directory_make(path, 0700, err) < 0 ? -1 : directory_sync(parent, err);
}

static int write_value(const char *path, const char *value, struct error *err)
{
	const struct file_options options = { .mode = 0600, .durable = true };
	owned(char) kind = path_parent(path);
	owned(char) secrets = path_parent(kind);

	if (make_durable_directory(secrets, err) < 0 || make_durable_directory(kind, err) < 0)
		return -1;
	return file_replace_text(path, value, options, err);
}

/* Only a file that is known to be absent is made anew, never one that could not be read. */
static int read_or_generate(const char *path, char **value, struct error *err)
{
	if (read_value(path, value, err) == 0)
		return 0;
	if (err->kind != FAULT_MISSING)
		return -1;
	error_release(err);
	*value = random_hex(RANDOM_BYTES);
	return write_value(path, *value, err);
}

/*
 * Data may depend on a "state" secret as soon as it is handed out, so a lost one is never silently
 * replaced.
 */
static int keep_state_secret(const char *data_dir, const struct record *record, const char *name,
			     char **value, struct error *err)
{
	owned(char) home = layout_stack_path(data_dir, record->incarnation, NULL);
	owned(char) entry = text_format(STACK_STATE_SECRETS "/%s", name);
	owned(char) path = layout_stack_path(data_dir, record->incarnation, entry);

	if (!file_exists(path) && missing_refuse(data_dir, record, err) < 0)
		return -1;
	return read_or_generate(path, value, err) < 0 ? -1 : inventory_add(home, entry, err);
}

static int read_or_replace(const char *path, const char *fresh, char **value, struct error *err)
{
	scoped(error) ignored = { 0 };

	if (!fresh)
		return read_value(path, value, err);
	if (read_text(path, value, &ignored) == 0 && text_equal(*value, fresh))
		return 0;
	text_set(value, fresh);
	return write_value(path, fresh, err);
}

/* Leaves the value NULL if the secret is unset. */
static int keep_optional(const char *path, const char *name, const struct pairs *from_host,
			 char **value, struct error *err)
{
	if (pairs_get(from_host, name))
		return read_or_replace(path, pairs_get(from_host, name), value, err);
	list_each (entry, from_host)
		if (text_equal(entry->key, name))
			return file_remove(path, err);
	return file_exists(path) ? read_text(path, value, err) : 0;
}

/* The request's own file outlasts the stack, so the incarnation keeps no copy. */
static int read_from_request(const char *data_dir, const struct record *record, const char *name,
			     char **value, struct error *err)
{
	scoped(pairs) values = { 0 };

	if (request_secrets_load(data_dir, record->release, &values, err) < 0)
		return -1;
	*value = text_copy(pairs_get(&values, name));
	return 0;
}

static void add_declared(const char *data_dir, const struct record *record,
			 const struct release *release, struct strings *paths)
{
	list_each (secret, &release->spec->secrets) {
		owned(char) path = secret_path(data_dir, record, release, secret);

		strings_add(paths, path);
	}
}

static int prune_kind(const char *data_dir, const struct record *record, const char *kind,
		      const struct strings *wanted, struct error *err)
{
	owned(char) directory = kind_path(data_dir, record, kind);
	scoped(strings) names = { 0 };

	if (directory_list(directory, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = value_path(data_dir, record, kind, *name);

		if (!strings_contain(wanted, path) &&
		    (file_remove(path, err) < 0 || directory_sync(directory, err) < 0))
			return -1;
	}
	return 0;
}

static int prune(const char *data_dir, const struct record *record, struct error *err)
{
	static const char *const kinds[] = { "generate", "host", "jwt" };
	owned(char) root = root_path(data_dir, record);
	scoped(strings) wanted = { 0 };

	strings_add(&wanted, root);
	add_declared(data_dir, record, record->release, &wanted);
	if (record->fallback)
		add_declared(data_dir, record, record->fallback, &wanted);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (prune_kind(data_dir, record, kinds[i], &wanted, err) < 0)
			return -1;
	return 0;
}

/* The name of the secret that a file in the directory "host" is a copy of. */
static char *name_of_copy(const char *file)
{
	return text_slice(file, strcspn(file, "."));
}

static bool is_granted(const struct release *release, const char *name)
{
	const struct secret *secret = release ? stack_secret(release->spec, name) : NULL;

	return secret && secret_is_granted(secret);
}

int stored_host_secrets_withdraw(const char *data_dir, const struct record *record,
				 struct error *err)
{
	owned(char) directory = kind_path(data_dir, record, "host");
	scoped(strings) files = { 0 };
	scoped(strings) wanted = { 0 };

	if (directory_list(directory, &files, err) < 0)
		return -1;
	list_each (file, &files) {
		owned(char) name = name_of_copy(*file);

		if (is_granted(record->release, name))
			strings_addf(&wanted, "%s/%s", directory, *file);
	}
	return prune_kind(data_dir, record, "host", &wanted, err);
}

int stored_host_secrets_check(const char *data_dir, const struct record *record, struct error *err)
{
	owned(char) directory = kind_path(data_dir, record, "host");
	scoped(strings) files = { 0 };

	if (directory_list(directory, &files, err) < 0)
		return -1;
	list_each (file, &files) {
		owned(char) name = name_of_copy(*file);

		if (!is_granted(record->release, name) && !is_granted(record->fallback, name))
			return error_set(err, FAULT_DENIED, "it had been given secret '%s'", name);
	}
	return 0;
}

static int keep_secret(const char *data_dir, const struct record *record,
		       const struct secret *secret, const struct pairs *from_host,
		       struct stored_secrets *stored, struct error *err)
{
	owned(char) path = secret_path(data_dir, record, record->release, secret);
	owned(char) value = NULL;
	int result = 0;

	switch (secret->kind) {
	case SECRET_GENERATE:
		result = read_or_generate(path, &value, err);
		break;
	case SECRET_STATE:
		result = keep_state_secret(data_dir, record, secret->name, &value, err);
		break;
	case SECRET_JWT:
		value = text_copy(stored->jwt_root);
		break;
	case SECRET_HOST:
	case SECRET_AGE:
		result = read_or_replace(path, pairs_get(from_host, path_name(path)), &value, err);
		break;
	case SECRET_REQUEST:
		result = read_from_request(data_dir, record, secret->name, &value, err);
		break;
	case SECRET_OPTIONAL:
		result = keep_optional(path, path_name(path), from_host, &value, err);
		break;
	}
	if (result == 0 && value)
		pairs_set(&stored->values, secret->name, value);
	return result;
}

static int keep_root(const char *data_dir, const struct record *record,
		     struct stored_secrets *stored, struct error *err)
{
	owned(char) root = root_path(data_dir, record);

	if (read_or_generate(root, &stored->jwt_root, err) < 0)
		return error_wrap(err, "cannot keep the JWT root");
	return 0;
}

int stored_secrets_prepare(const char *data_dir, const struct record *record,
			   const struct pairs *from_host, struct stored_secrets *stored,
			   struct error *err)
{
	if (keep_root(data_dir, record, stored, err) < 0)
		return -1;
	failpoint("secrets.root-made");
	list_each (secret, &record->release->spec->secrets)
		if (keep_secret(data_dir, record, secret, from_host, stored, err) < 0)
			return error_wrap(err, "cannot keep secret '%s'", secret->name);
	return prune(data_dir, record, err);
}

/* True if the secret is granted, and has just been read or found to be unset. */
static bool take_fresh(const struct record *record, const struct secret *secret,
		       const struct pairs *from_host, struct pairs *values)
{
	owned(char) name = stored_secret_name(record->release, secret);

	list_each (fresh, from_host) {
		if (!text_equal(fresh->key, name))
			continue;
		if (fresh->value)
			pairs_set(values, secret->name, fresh->value);
		return true;
	}
	return false;
}

int stored_secrets_lend(const char *data_dir, const struct record *record,
			const struct pairs *from_host, const struct strings *names,
			struct stored_secrets *stored, struct error *err)
{
	if (keep_root(data_dir, record, stored, err) < 0)
		return -1;
	list_each (secret, &record->release->spec->secrets)
		if (strings_contain(names, secret->name) &&
		    !take_fresh(record, secret, from_host, &stored->values) &&
		    keep_secret(data_dir, record, secret, from_host, stored, err) < 0)
			return error_wrap(err, "cannot read secret '%s'", secret->name);
	return 0;
}

void stored_secrets_release(struct stored_secrets *stored)
{
	text_set(&stored->jwt_root, NULL);
	pairs_release(&stored->values);
}

int stored_jwt_root(const char *data_dir, const struct record *record, char **root,
		    struct error *err)
{
	owned(char) path = root_path(data_dir, record);

	return read_value(path, root, err);
}

bool stored_secret_exists(const char *data_dir, const struct record *record,
			  const struct secret *secret)
{
	owned(char) path = secret_path(data_dir, record, record->release, secret);

	return file_exists(path);
}

bool stored_host_secret_equals(const char *data_dir, const struct record *record, const char *name,
			       const char *value)
{
	const struct secret *secret = stack_secret(record->release->spec, name);
	owned(char) path = secret ? secret_path(data_dir, record, record->release, secret) : NULL;
	owned(char) copy = NULL;
	scoped(error) ignored = { 0 };

	return path && read_text(path, &copy, &ignored) == 0 && text_equal(copy, value);
}
