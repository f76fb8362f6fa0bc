/* paddock secret reencrypt */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "spec/stack/secret_line.h"

enum { FILE_MAX = 32 << 20 };

/* `keys` is the reply of GET /v1/secrets. Text that is no secret's line needs no key. */
static bool needs_old_key(const char *text, const json_t *keys)
{
	scoped(secret_line) line = { 0 };
	scoped(error) ignored = { 0 };
	bool has_old = false;

	if (secret_line_parse(text, &line, &ignored) < 0)
		return false;
	json_each (old, json_object_get(keys, "old_recipients"))
		has_old = has_old || strings_contain(&line.recipients, json_string_value(old));
	return has_old;
}

static int reencrypt_line(const struct invocation *cli, const char *text, struct buffer *into,
			  struct error *err)
{
	owned(json) request = json_pack("{ss}", "line", text);
	owned(json) reply = NULL;

	if (client_call(cli, "POST", "/v1/secrets/reencrypt", request, &reply, err) < 0)
		return -1;
	buffer_add_text(into, json_get_text(reply, "line"));
	return 0;
}

static unsigned line_number(const char *start, const char *at)
{
	unsigned number = 1;

	while (start < at)
		number += *start++ == '\n';
	return number;
}

/* Root may rewrite a user's checkout, so the file keeps its owner and its mode. */
static int rewrite(const char *path, const struct buffer *text, struct error *err)
{
	owned(char) target = path_absolute(path);
	struct stat status;

	if (stat(target, &status) < 0)
		return error_errno(err, "cannot read '%s'", path);
	if (file_replace(target, text->data, text->size,
			 (struct file_options){ .mode = status.st_mode & ACCESSPERMS }, err) < 0)
		return -1;
	if (geteuid() == 0 && lchown(target, status.st_uid, status.st_gid) < 0)
		return error_errno(err, "cannot keep the owner of '%s'", path);
	return 0;
}

/* The file is not parsed as YAML, so that all the rest of it stays as it is. */
static int reencrypt_file(const struct invocation *cli, const char *path, const json_t *keys,
			  size_t *count, struct error *err)
{
	scoped(buffer) before = { 0 };
	scoped(buffer) after = { 0 };

	if (file_read(path, FILE_MAX, &before, err) < 0)
		return -1;

	const char *start = buffer_text(&before), *rest = start;

	for (const char *at = NULL; (at = strstr(rest, SECRET_LINE_PREFIX));) {
		owned(char) text = text_slice(at, strspn(at, SECRET_LINE_CHARACTERS));

		buffer_add(&after, rest, (size_t)(at - rest));
		rest = at + strlen(text);
		if (!needs_old_key(text, keys))
			buffer_add_text(&after, text);
		else if (reencrypt_line(cli, text, &after, err) == 0)
			++*count;
		else
			return error_wrap(err, "cannot re-encrypt the secret at %s:%u", path,
					  line_number(start, at));
	}
	buffer_add(&after, rest, before.size - (size_t)(rest - start));
	return *count > 0 ? rewrite(path, &after, err) : 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) keys = NULL;
	size_t total = 0;

	if (client_call(cli, "GET", "/v1/secrets", NULL, &keys, err) < 0)
		return -1;
	list_each (path, &cli->operands) {
		size_t count = 0;

		if (reencrypt_file(cli, *path, keys, &count, err) < 0)
			return -1;
		if (count > 0)
			printf("%s: re-encrypted %zu secret%s\n", *path, count, plural(count));
		total += count;
	}
	if (total == 0)
		puts("no secret in these files is encrypted for an old key");
	return 0;
}

CLI_COMMAND(secret_reencrypt) = {
	.position = 236,
	.name = "secret reencrypt",
	.operands = "FILE...",
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.summary = "re-encrypt the secrets in spec files for the current key",
	.description =
		"Rewrites each line that is encrypted for an old key of the host. The values never\n"
		"leave the host, and merging the result restarts nothing.",
	.example = "paddock secret reencrypt stacks/*.yaml",
	.run = run,
};
