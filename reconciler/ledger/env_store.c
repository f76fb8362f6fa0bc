#include "ledger/env_store.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "model/layout.h"

enum { ENV_STORE_VERSION = 1, SALT_BYTES = 32 };

struct env_values {
	char *path;
	char *salt;
	struct pairs texts; /* digest -> text */
	bool unsaved;
	char *loss; /* why the file cannot be used, or NULL; such a file is never written */
};

struct env_store {
	char *directory;
	struct map requests; /* id -> struct env_values */
};

static void env_values_free(struct env_values *values)
{
	if (!values)
		return;
	free(values->path);
	free(values->salt);
	pairs_release(&values->texts);
	free(values->loss);
	free(values);
}

static struct env_values *put_empty(struct env_store *store, const char *id)
{
	struct env_values *values = xalloc(sizeof(*values));

	values->path = text_format("%s/%s", store->directory, id);
	env_values_free(map_put(&store->requests, id, values));
	return values;
}

static int read_file(struct env_values *values, struct error *err)
{
	owned(json) json = NULL;

	if (json_read(values->path, &json, err) < 0)
		return -1;
	if (json_check_version(json, ENV_STORE_VERSION, err) < 0)
		return error_wrap(err, "cannot read '%s'", values->path);
	if (!text_is_hex(json_get_text(json, "salt")))
		return error_set(err, FAULT_INPUT, "'%s' has no salt", values->path);
	values->salt = text_copy(json_get_text(json, "salt"));
	json_get_pairs(json, "texts", &values->texts);
	return 0;
}

static int write_file(const struct env_values *values, struct error *err)
{
	owned(json) json = json_pack("{si ss so}", "version", ENV_STORE_VERSION, "salt",
				     values->salt, "texts", json_from_pairs(&values->texts));

	return json_write(values->path, json,
			  (struct file_options){ .mode = 0600, .durable = true }, err);
}

int env_store_open(const char *data_dir, struct env_store **out, struct error *err)
{
	owned(env_store) store = xalloc(sizeof(*store));
	scoped(strings) names = { 0 };

	store->directory = layout_path(data_dir, LAYOUT_REQUEST_ENV);
	if (directory_list(store->directory, &names, err) < 0)
		return -1;
	/* What a crash left half written is taken in too, so that it gets pruned. */
	list_each (name, &names) {
		struct env_values *values = put_empty(store, *name);
		scoped(error) unreadable = { 0 };

		if (read_file(values, &unreadable) < 0)
			values->loss = take(unreadable.text);
	}
	*out = take(store);
	return 0;
}

void env_store_free(struct env_store *store)
{
	if (!store)
		return;
	map_release_with(&store->requests, env_values_free);
	free(store->directory);
	free(store);
}

struct env_values *env_store_find(const struct env_store *store, const char *id)
{
	return id ? map_get(&store->requests, id) : NULL;
}

struct env_values *env_store_require(struct env_store *store, const char *id)
{
	struct env_values *values = env_store_find(store, id);

	if (!values) {
		values = put_empty(store, id);
		values->loss = text_format("'%s' is missing", values->path);
	}
	return values;
}

struct env_values *env_store_begin(struct env_store *store, const char *id)
{
	struct env_values *values = env_store_find(store, id);

	if (!values || values->loss) {
		values = put_empty(store, id);
		values->salt = random_hex(SALT_BYTES);
	}
	return values;
}

/* It is made only when needed, so that a full disk does not keep the reconciler from starting. */
static int make_directory(const struct env_store *store, struct error *err)
{
	owned(char) data_dir = path_parent(store->directory);

	return directory_make(store->directory, 0700, err) < 0 ? -1 : directory_sync(data_dir, err);
}

int env_store_save(struct env_store *store, const struct pairs *needed, struct error *err)
{
	list_each (entry, &store->requests) {
		struct env_values *values = entry->value;

		if (!values->unsaved || values->loss || !pairs_get(needed, entry->key))
			continue;
		if (make_directory(store, err) < 0 || write_file(values, err) < 0)
			return error_wrap(err, "cannot keep the 'env' values of a request");
		values->unsaved = false;
	}
	return 0;
}

void env_store_prune(struct env_store *store, const struct pairs *needed)
{
	/* From the end, since each removal takes an entry out. */
	for (size_t i = store->requests.count; i-- > 0;) {
		const struct entry *entry = &store->requests.items[i];
		const struct env_values *values = entry->value;
		scoped(error) err = { 0 };

		if (pairs_get(needed, entry->key))
			continue;
		if (file_remove(values->path, &err) < 0)
			log_warning("%s", err.text);
		else
			env_values_free(map_remove(&store->requests, path_name(values->path)));
	}
}

char *env_values_digest(const struct env_values *values, const char *place, const char *text)
{
	owned(json) parts = json_pack("[sss]", values->salt, place, text);
	owned(char) canonical = json_canonical(parts);
	owned(char) digest = digest_text(canonical);

	return text_format("sha256:%s", digest);
}

char *env_values_add(struct env_values *values, const char *place, const char *text)
{
	char *digest = env_values_digest(values, place, text);

	if (!text_equal(pairs_get(&values->texts, digest), text)) {
		pairs_set(&values->texts, digest, text);
		values->unsaved = true;
	}
	return digest;
}

const char *env_values_get(const struct env_values *values, const char *place, const char *digest)
{
	const char *text = values->loss ? NULL : pairs_get(&values->texts, digest);
	owned(char) actual = text ? env_values_digest(values, place, text) : NULL;

	return text_equal(actual, digest) ? text : NULL;
}

void env_values_reject(struct env_values *values)
{
	if (!values->loss)
		values->loss = text_format("'%s' does not match the audit trail", values->path);
}

bool env_values_are_lost(const struct env_values *values)
{
	return values->loss != NULL;
}

int env_values_check(const struct env_values *values, struct error *err)
{
	if (!values || !values->loss)
		return 0;
	return error_set(err, FAULT_INPUT,
			 "the 'env' values of its request are lost: %s; put that file back and "
			 "restart the reconciler, or take the stack down and request it again",
			 values->loss);
}
