#include "secrets/request_secrets.h"

#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "model/layout.h"
#include "secrets/host_file.h"
#include "spec/stack/secrets.h"
#include "spec/yaml/limits.h"

enum { FILE_VERSION = 1 };
/* In all values together. The reconciler masks each line, for every commit about the stack. */
enum { LINES_MAX = 2048 };

static char *path_of(const char *data_dir, const char *id)
{
	return text_format("%s/" LAYOUT_REQUEST_SECRETS "/%s", data_dir, id);
}

static int add_value(const char *name, const json_t *json, struct pairs *values, struct error *err)
{
	const char *value = json_string_value(json);

	/* The message would quote the name, which may be a value by mistake. */
	if (secret_check_name(name, err) < 0) {
		error_set(err, FAULT_USAGE, "a secret of the request has no valid name");
		return error_hint(err, "a name has letters, digits and '_', and no digit first; "
				       "PORT and PADDOCK_* are reserved");
	}
	if (!value || !*value || strlen(value) != json_string_length(json) ||
	    strlen(value) > SECRET_VALUE_MAX)
		return error_set(err, FAULT_USAGE,
				 "secret '%s' must be text of 1 to %d bytes, without a NUL byte",
				 name, SECRET_VALUE_MAX);
	pairs_set(values, name, value);
	return 0;
}

static bool ends_line(char byte)
{
	return byte == '\n' || byte == '\r' || byte == '\0';
}

/* Empty lines do not count. */
static size_t count_lines(const struct pairs *values)
{
	size_t count = 0;

	list_each (secret, values)
		for (const char *at = secret->value; *at; at++)
			count += !ends_line(at[0]) && ends_line(at[1]);
	return count;
}

int request_secrets_from_json(const json_t *json, struct pairs *values, struct error *err)
{
	const char *name = NULL;
	json_t *value = NULL;

	if (json && !json_is_null(json) && !json_is_object(json))
		return error_set(err, FAULT_USAGE, "'secrets' must map names to values");
	if (json_object_size(json) > LIMIT_SECRETS)
		return error_set(err, FAULT_USAGE, "'secrets' passes the limit of %d",
				 LIMIT_SECRETS);
	json_object_foreach ((json_t *)json, name, value)
		if (add_value(name, value, values, err) < 0)
			return -1;
	if (count_lines(values) > LINES_MAX)
		return error_set(err, FAULT_USAGE,
				 "the values of 'secrets' pass the limit of %d lines in all",
				 LINES_MAX);
	return 0;
}

json_t *request_secrets_names(const struct pairs *values)
{
	json_t *names = json_array();

	list_each (value, values)
		json_array_append_new(names, json_string(value->key));
	return names;
}

int request_secrets_save(const char *data_dir, const char *id, const struct pairs *values,
			 struct error *err)
{
	if (values->count == 0)
		return 0;

	const struct file_options private = { .mode = 0600, .durable = true };
	owned(char) path = path_of(data_dir, id);
	owned(char) directory = path_parent(path);
	owned(json) json = json_pack("{si so}", "version", FILE_VERSION, "values",
				     json_from_pairs(values));

	if (directory_make(directory, 0700, err) < 0 || directory_sync(data_dir, err) < 0 ||
	    json_write(path, json, private, err) < 0)
		return error_wrap(err, "cannot keep the request's secrets");
	return 0;
}

static int read_values(const char *data_dir, const struct origin *origin, struct pairs *values,
		       struct error *err)
{
	if (origin->kind != ORIGIN_REQUEST)
		return error_set(err, FAULT_INPUT, "the stack was not requested");

	owned(char) path = path_of(data_dir, origin->key);
	owned(json) json = NULL;

	if (json_read(path, &json, err) < 0 || json_check_version(json, FILE_VERSION, err) < 0)
		return -1;
	json_get_pairs(json, "values", values);
	return 0;
}

int request_secrets_load(const char *data_dir, const struct release *release, struct pairs *values,
			 struct error *err)
{
	scoped(pairs) stored = { 0 };
	scoped(error) failure = { 0 };

	list_each (secret, &release->spec->secrets) {
		if (secret->kind != SECRET_REQUEST)
			continue;
		if (stored.count == 0)
			read_values(data_dir, &release->terms.origin, &stored, &failure);
		if (!pairs_get(&stored, secret->name))
			return error_set(
				err, FAULT_TRANSIENT,
				"the value of '%s' that came with the request is lost: %s; "
				"take the stack down and request it again",
				secret->name, failure.text ? failure.text : "its file lacks it");
		pairs_set(values, secret->name, pairs_get(&stored, secret->name));
	}
	return 0;
}

void request_secrets_prune(const char *data_dir, const struct pairs *needed)
{
	owned(char) directory = path_of(data_dir, "");
	scoped(strings) ids = { 0 };
	scoped(error) err = { 0 };

	if (directory_list(directory, &ids, &err) < 0)
		log_error(&err);
	list_each (id, &ids) {
		owned(char) path = path_of(data_dir, *id);

		if (!pairs_get(needed, *id) && file_remove(path, &err) < 0)
			log_error(&err);
	}
}
