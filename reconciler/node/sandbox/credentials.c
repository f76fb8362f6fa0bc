#include "node/sandbox/credentials.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "node/sandbox/directory.h"

#define JWT_ROOT "jwt.secret"
#define GITHUB_TOKEN "github.token"
#define SECRETS "secrets"

enum { VALUE_MAX = 1 << 20 };

static char *run_path(const struct record *record, const char *name)
{
	return text_format(SANDBOX_DIRECTORY "/%s/root/run/paddock/%s", record->name, name);
}

static char *secret_path(const struct record *record, const char *name)
{
	owned(char) directory = run_path(record, SECRETS);

	return text_format("%s/%s", directory, name);
}

int credentials_publish(const struct record *record, const char *jwt_root,
			const struct pairs *secrets, struct error *err)
{
	const struct file_options private = { .mode = 0400, .owner = record->uid };
	owned(char) root = run_path(record, JWT_ROOT);
	owned(char) directory = run_path(record, SECRETS);
	scoped(strings) present = { 0 };

	if (file_replace_text(root, jwt_root, private, err) < 0 ||
	    directory_make(directory, 0755, err) < 0 ||
	    directory_list(directory, &present, err) < 0)
		return -1;
	list_each (name, &present) {
		owned(char) path = secret_path(record, *name);

		if (!pairs_get(secrets, *name) && file_remove(path, err) < 0)
			return -1;
	}
	list_each (secret, secrets) {
		owned(char) path = secret_path(record, secret->key);

		if (file_replace_text(path, secret->value, private, err) < 0)
			return -1;
	}
	return 0;
}

bool credentials_list(const struct host *host, const struct record *record, struct strings *names)
{
	owned(char) inside = run_path(record, SECRETS);
	owned(char) path = host_path(host, inside);
	scoped(error) ignored = { 0 };

	return directory_list(path, names, &ignored) == 0 && directory_exists(path);
}

static bool has_expired(const struct record *record)
{
	return record->expires && clock_now() >= record->expires;
}

int credentials_set_github(const struct host *host, const struct record *record, const char *token,
			   struct error *err)
{
	const struct file_options private = { .mode = 0400, .owner = record->uid };
	owned(char) inside = run_path(record, GITHUB_TOKEN);
	owned(char) path = host_path(host, inside);
	owned(char) directory = path_parent(path);
	owned(char) present = file_read_text(path);

	if (text_equal(present, token) || !sandbox_is_prepared(host, record) ||
	    !file_exists(directory))
		return 0;
	if (token && !has_expired(record) && file_replace_text(path, token, private, err) < 0)
		return -1;
	/*
	 * The stack may have expired, and had its credentials removed, just before the file was
	 * written.
	 */
	return !token || has_expired(record) ? file_remove(path, err) : 0;
}

int credentials_read(const struct host *host, const struct record *record, struct pairs *secrets,
		     struct error *err)
{
	list_each (secret, &record->release->spec->secrets) {
		owned(char) inside = secret_path(record, secret->name);
		owned(char) path = host_path(host, inside);
		scoped(buffer) value = { 0 };

		if (secret->kind == SECRET_OPTIONAL && !file_exists(path))
			continue;
		if (file_read(path, VALUE_MAX, &value, err) < 0)
			return error_wrap(err, "secret '%s' is not in place", secret->name);
		pairs_set(secrets, secret->name, buffer_text(&value));
	}
	return 0;
}
