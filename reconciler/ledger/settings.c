#include "ledger/settings.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/text.h"
#include "model/layout.h"
#include "spec/host/config.h"

enum { SETTINGS_VERSION = 1 };

int settings_load(const char *data_dir, struct settings *settings, struct error *err)
{
	owned(char) path = layout_path(data_dir, LAYOUT_SETTINGS);
	scoped(buffer) text = { 0 };
	owned(json) json = NULL;

	settings->keep_logs_s = CONFIG_DEFAULT_KEEP_LOGS_S;
	if (file_read(path, 1 << 20, &text, err) < 0) {
		if (err->kind != FAULT_MISSING)
			return -1;
		error_release(err);
		return 0;
	}
	if (json_parse(text.data, text.size, &json, err) < 0 ||
	    json_check_version(json, SETTINGS_VERSION, err) < 0)
		return error_wrap(err, "cannot read '%s'", path);
	if (!json_get_text(json, "host") || !json_get_text(json, "repo"))
		return error_set(err, FAULT_INPUT, "'%s' names no host or no repository", path);
	settings->host = text_copy(json_get_text(json, "host"));
	settings->repo = text_copy(json_get_text(json, "repo"));
	settings->branch = text_copy(json_get_text(json, "branch"));
	settings->forge = json_incref(json_object_get(json, "forge"));
	if (json_object_get(json, "keep_logs_s"))
		settings->keep_logs_s = json_get_number(json, "keep_logs_s");
	return 0;
}

int settings_save(const char *data_dir, const struct settings *settings, struct error *err)
{
	owned(char) path = layout_path(data_dir, LAYOUT_SETTINGS);
	owned(json) json = json_pack("{si so so so sO*}", "version", SETTINGS_VERSION, "host",
				     json_text(settings->host), "repo", json_text(settings->repo),
				     "branch", json_text(settings->branch), "forge",
				     settings->forge);

	if (settings->keep_logs_s != CONFIG_DEFAULT_KEEP_LOGS_S)
		json_object_set_new(json, "keep_logs_s", json_integer(settings->keep_logs_s));

	owned(char) text = json_pretty(json);
	scoped(buffer) old = { 0 };
	scoped(error) ignored = { 0 };

	/* A start on a full disk must not fail over a file that needs no change. */
	if (file_read(path, 1 << 20, &old, &ignored) == 0 && text_equal(old.data, text))
		return 0;
	/* The URL may hold a password. */
	return file_replace_text(path, text, (struct file_options){ .mode = 0600, .durable = true },
				 err);
}

void settings_release(struct settings *settings)
{
	free(settings->host);
	free(settings->repo);
	free(settings->branch);
	json_decref(settings->forge);
	*settings = (struct settings){ 0 };
}

char *settings_default_host(void)
{
	scoped(strings) words = { 0 };
	struct utsname machine = { 0 };

	uname(&machine);
	for (char *at = machine.nodename; *at && *at != '.'; at++)
		if (!isalnum((unsigned char)*at) && *at != '_')
			*at = '-';
	strings_split(&words, machine.nodename, ".");

	owned(char) first = text_copy(words.count > 0 ? words.items[0] : "");

	strings_release(&words);
	strings_split(&words, first, "-");
	return words.count > 0 ? strings_join(&words, "-") : text_copy("host");
}

int settings_lock(const char *data_dir, int *lock, pid_t *holder, struct error *err)
{
	owned(char) path = layout_path(data_dir, LAYOUT_LOCK);
	owned_fd fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_errno(err, "cannot open '%s'", path);
	/* A POSIX lock, because no child inherits one and it can name its holder. */
	for (;;) {
		struct flock range = { .l_type = F_WRLCK };

		if (fcntl(fd, F_SETLK, &range) == 0) {
			*lock = fd_take(&fd);
			return 0;
		}
		if ((errno != EAGAIN && errno != EACCES) || fcntl(fd, F_GETLK, &range) < 0)
			return error_errno(err, "cannot lock '%s'", path);
		if (range.l_type == F_UNLCK)
			continue;
		*holder = range.l_pid;
		return error_set(err, FAULT_DENIED,
				 "another reconciler (pid %d) is already using '%s'", range.l_pid,
				 data_dir);
	}
}
