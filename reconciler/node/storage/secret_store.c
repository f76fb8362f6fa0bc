#include "node/storage/secret_store.h"

#include <string.h>
#include <sys/stat.h>

#include "base/failpoint.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/storage/inventory.h"
#include "node/storage/missing.h"
#include "spec/stack/secrets.h"

enum {
	RANDOM_BYTES = 32,
	VALUE_MAX = 64 << 10, /* half of what the kernel allows one environment variable */
};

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

/* All the kinds that are granted share a directory, so that they are withdrawn alike. */
static char *secret_path(const char *data_dir, const struct record *record,
			 const struct secret *secret)
{
	return value_path(data_dir, record,
			  secret_is_granted(secret) ? "host" : secret_kind_name(secret->kind),
			  secret->name);
}

static int read_text(const char *path, char **value, struct error *err)
{
	scoped(buffer) contents = { 0 };

	if (file_read(path, VALUE_MAX, &contents, err) < 0)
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

static void add_declared(const char *data_dir, const struct record *record,
			 const struct release *release, struct strings *paths)
{
	list_each (secret, &release->spec->secrets) {
		owned(char) path = secret_path(data_dir, record, secret);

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

int stored_host_secrets_withdraw(const char *data_dir, const struct record *record,
				 struct error *err)
{
	scoped(strings) wanted = { 0 };

	add_declared(data_dir, record, record->release, &wanted);
	return prune_kind(data_dir, record, "host", &wanted, err);
}

static bool is_granted(const struct release *release, const char *name)
{
	const struct secret *secret = release ? stack_secret(release->spec, name) : NULL;

	return secret && secret_is_granted(secret);
}

int stored_host_secrets_check(const char *data_dir, const struct record *record, struct error *err)
{
	owned(char) directory = kind_path(data_dir, record, "host");
	scoped(strings) names = { 0 };

	if (directory_list(directory, &names, err) < 0)
		return -1;
	list_each (name, &names)
		if (!is_granted(record->release, *name) && !is_granted(record->fallback, *name))
			return error_set(err, FAULT_DENIED, "it had been given secret '%s'", *name);
	return 0;
}

int stored_secrets_prepare(const char *data_dir, const struct record *record,
			   const struct pairs *from_host, struct stored_secrets *stored,
			   struct error *err)
{
	owned(char) root = root_path(data_dir, record);

	if (read_or_generate(root, &stored->jwt_root, err) < 0)
		return error_wrap(err, "cannot keep the JWT root");
	failpoint("secrets.root-made");
	list_each (secret, &record->release->spec->secrets) {
		const char *name = secret->name, *kind = secret_kind_name(secret->kind);
		owned(char) path = secret_path(data_dir, record, secret);
		owned(char) value = NULL;
		int result = 0;

		if (text_equal(kind, "jwt"))
			value = text_copy(stored->jwt_root);
		else if (text_equal(kind, "host"))
			result = read_or_replace(path, pairs_get(from_host, name), &value, err);
		else if (secret->kind == SECRET_OPTIONAL)
			result = keep_optional(path, name, from_host, &value, err);
		else if (text_equal(kind, "state"))
			result = keep_state_secret(data_dir, record, name, &value, err);
		else
			result = read_or_generate(path, &value, err);
		if (result < 0)
			return error_wrap(err, "cannot keep secret '%s'", name);
		if (value)
			pairs_set(&stored->values, name, value);
	}
	return prune(data_dir, record, err);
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

bool stored_host_secret_exists(const char *data_dir, const struct record *record, const char *name)
{
	owned(char) path = value_path(data_dir, record, "host", name);

	return file_exists(path);
}

char *host_secret_path(const char *secrets_dir, const struct record *record, const char *name)
{
	const char *parent = record->release->spec->parent;
	const char *stack = record->name;

	if (parent)
		return text_format("%s/%s/children/%s", secrets_dir, parent, name);

	/* Slices share the directory of the name that declares them, which lacks their "-N". */
	const char *number = record->release->terms.slice ? strrchr(stack, '-') : NULL;
	size_t length = number ? (size_t)(number - stack) : strlen(stack);

	return text_format("%s/%.*s/%s", secrets_dir, (int)length, stack, name);
}

int host_secret_read(const char *path, bool may_be_empty, char **value, struct error *err)
{
	owned(char) text = NULL;
	struct stat status;

	/* Opening a FIFO would wait for ever. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(err, FAULT_INPUT, "'%s' is not a regular file", path);
	if (read_text(path, &text, err) < 0)
		return -1;

	/*
	 * The newline after a single line is an editor's, and is dropped. A value of several lines,
	 * such as a PEM key, keeps it.
	 */
	char *end = text + strcspn(text, "\r\n");

	if (text_equal(end, "\n") || text_equal(end, "\r\n"))
		*end = '\0';
	if (!*text && !may_be_empty)
		return error_set(err, FAULT_INPUT, "'%s' is empty", path);
	*value = take(text);
	return 0;
}
