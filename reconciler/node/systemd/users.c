#include "node/systemd/users.h"

#include <assert.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "node/systemd/host.h"
#include "node/systemd/unit_name.h"

/* A record is a file under its name, and a link to that under its number. */
static char *path_by_name(uid_t uid, const char *kind)
{
	owned(char) name = user_name_of(uid);

	return text_format(HOST_USER_DIRECTORY "/%s.%s", name, kind);
}

static char *path_by_number(uid_t uid, const char *kind)
{
	return text_format(HOST_USER_DIRECTORY "/%u.%s", (unsigned)uid, kind);
}

static int write_record(uid_t uid, const char *kind, const json_t *record, struct error *err)
{
	owned(char) file = path_by_name(uid, kind);
	owned(char) link = path_by_number(uid, kind);

	if (json_write(file, record, (struct file_options){ 0 }, err) < 0)
		return -1;
	return file_link(link, path_name(file), err);
}

static int remove_record(uid_t uid, const char *kind, struct error *err)
{
	owned(char) file = path_by_name(uid, kind);
	owned(char) link = path_by_number(uid, kind);

	return file_remove(link, err) < 0 ? -1 : file_remove(file, err);
}

int users_add(uid_t uid, const char *stack, struct error *err)
{
	json_int_t id = uid;
	owned(char) name = user_name_of(uid);
	owned(char) title = text_format("Paddock stack %s", stack);
	owned(json) group = json_pack("{ss sI}", "groupName", name, "gid", id);
	owned(json) user = json_pack("{ss sI sI ss ss ss ss sb}", "userName", name, "uid", id,
				     "gid", id, "realName", title, "disposition", "system",
				     "homeDirectory", "/", "shell", "/usr/sbin/nologin", "locked",
				     1);

	assert(uid != 0);
	if (directory_make(HOST_USER_DIRECTORY, 0755, err) < 0 ||
	    write_record(uid, "group", group, err) < 0)
		return -1;
	return write_record(uid, "user", user, err);
}

int users_remove(uid_t uid, struct error *err)
{
	return remove_record(uid, "user", err) < 0 ? -1 : remove_record(uid, "group", err);
}
