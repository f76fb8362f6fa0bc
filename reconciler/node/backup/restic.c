#include "node/backup/restic.h"

#include <string.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "model/layout.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* The reconciler's own deadline for the worker comes first. */
enum { TIMEOUT_MS = 7 * 24 * 3600 * 1000, ENV_FILE_MAX = 1 << 20, SHORTEST_SECRET = 4 };

/* Reads NAME=value, as a shell script or systemd's EnvironmentFile= has it. Cuts up the line. */
static bool read_variable(char *line, struct pairs *env)
{
	line += strspn(line, " \t");
	text_trim_end(line);
	if (!*line || *line == '#')
		return true;
	if (text_after(line, "export "))
		line += strlen("export ");

	char *value = line + strspn(line, NAME_CHARACTERS);

	if (value == line || *value != '=')
		return false;
	*value++ = '\0';

	size_t length = strlen(value);

	if (length >= 2 && strchr("\"'", *value) && value[length - 1] == *value) {
		value[length - 1] = '\0';
		value++;
	}
	pairs_set(env, line, value);
	return true;
}

static int read_env_file(const char *path, struct pairs *env, struct error *err)
{
	scoped(buffer) contents = { 0 };
	unsigned number = 1;

	if (file_read(path, ENV_FILE_MAX, &contents, err) < 0) {
		err->kind = FAULT_INPUT;
		return error_wrap(err, "cannot use 'backup.env_file'");
	}

	owned(char) text = text_copy(buffer_text(&contents));
	/* Some editors begin a file with a byte order mark. */
	char *rest = text + (text_after(text, "\xef\xbb\xbf") ? 3 : 0);

	for (; rest; number++)
		if (!read_variable(strsep(&rest, "\n"), env))
			return error_set(err, FAULT_INPUT, "line %u of '%s' is not NAME=value",
					 number, path);
	return 0;
}

static void mask(char **text, const char *secret)
{
	scoped(buffer) masked = { 0 };
	const char *rest = *text;

	if (strlen(secret) < SHORTEST_SECRET)
		return;
	for (const char *at = NULL; (at = strstr(rest, secret)); rest = at + strlen(secret))
		buffer_printf(&masked, "%.*s***", (int)(at - rest), rest);
	buffer_add_text(&masked, rest);
	text_move(text, buffer_take(&masked));
}

/* The credentials are in an address such as rest:https://USER:PASSWORD@HOST/. */
static void mask_credentials(char **text, const char *repository)
{
	const char *user = strstr(repository, "://"), *end = strrchr(repository, '@');
	const char *password = user ? strchr(user + 1, ':') : NULL;

	if (!password || !end || end < password)
		return;

	owned(char) secret = text_slice(password + 1, (size_t)(end - password - 1));

	mask(text, secret);
}

/* The line that names the cause is not always the last: hints and stack traces may follow it. */
static char *find_cause(const char *errors)
{
	scoped(strings) lines = { 0 };

	strings_split(&lines, errors, "\r\n");
	list_each (line, &lines)
		if (text_after(*line, "Fatal: "))
			return text_copy(text_after(*line, "Fatal: "));
	return text_copy(lines.count > 0 ? lines.items[0] : NULL);
}

static int explain(const struct backup_config *config, const struct pairs *secrets,
		   const char *errors, struct error *err)
{
	owned(char) cause = find_cause(errors);

	if (err->kind == FAULT_MISSING)
		return error_set(err, FAULT_INPUT, "restic is not installed; install that package");
	if (!cause)
		return -1;
	if (strstr(errors, "wrong password"))
		return error_set(err, FAULT_INPUT,
				 "the password in '%s' does not open the backup repository",
				 config->password_file);
	list_each (secret, secrets)
		mask(&cause, secret->value);
	mask_credentials(&cause, config->repository);
	if (strstr(errors, "Is there a repository at"))
		return error_set(err, FAULT_MISSING,
				 "the backup repository is missing or out of reach: %s", cause);
	if (strstr(errors, "no space left on device"))
		return error_set(err, FAULT_TRANSIENT, "restic found a disk full: %s", cause);
	return error_set(err, FAULT_TRANSIENT, "restic failed: %s", cause);
}

int restic_run(const struct backup_work *work, const char *directory,
	       const struct strings *arguments, struct buffer *output, struct error *err)
{
	const struct backup_config *config = &work->config;
	owned(char) own = layout_path(work->data_dir, LAYOUT_BACKUP);
	owned(char) cache = text_format("%s/cache", own);
	scoped(buffer) errors = { 0 };
	scoped(pairs) secrets = { 0 };
	scoped(process) process = { .directory = directory, .errors = &errors };

	if (!file_exists(config->password_file))
		return error_set(err, FAULT_INPUT, "the backup's password file '%s' is missing",
				 config->password_file);
	if ((config->env_file && read_env_file(config->env_file, &secrets, err) < 0) ||
	    directory_make(own, 0700, err) < 0)
		return -1;
	pairs_set(&process.env, "RESTIC_CACHE_DIR", cache);
	pairs_extend(&process.env, &secrets);
	/* In the environment, since any user can read a process's arguments. */
	pairs_set(&process.env, "RESTIC_REPOSITORY", config->repository);
	pairs_set(&process.env, "RESTIC_PASSWORD_FILE", config->password_file);
	strings_add(&process.argv, "restic");
	strings_extend(&process.argv, arguments);
	if (process_run(&process, NULL, TIMEOUT_MS, output, err) < 0)
		return explain(config, &secrets, buffer_text(&errors), err);
	return 0;
}

int restic_run_array(const struct backup_work *work, const char *const *arguments,
		     struct buffer *output, struct error *err)
{
	scoped(strings) list = { 0 };

	strings_add_array(&list, arguments);
	return restic_run(work, NULL, &list, output, err);
}
