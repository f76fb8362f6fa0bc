#include "git/local_remote.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum { NOBODY = 65534, GROUPS_MAX = 256 };

struct owner {
	uid_t uid;
	gid_t gid;
	const struct passwd *account; /* or NULL; it holds until the next look-up */
};

char *local_git_directory(const char *path)
{
	/* In the order in which git tries them. */
	static const char *const suffixes[] = { "/.git", "", ".git/.git", ".git" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		owned(char) candidate = text_format("%s%s", path, suffixes[i]);

		if (file_exists(candidate))
			return take(candidate);
	}
	return NULL;
}

/* If the owner changes after this look, git's own check of ownership stops the serving git. */
static bool find_other_owner(const char *path, struct owner *owner)
{
	owned(char) directory = local_git_directory(path);
	struct stat status;

	if (geteuid() != 0 || !directory || lstat(directory, &status) < 0 || status.st_uid == 0)
		return false;
	*owner = (struct owner){ .uid = status.st_uid, .account = getpwuid(status.st_uid) };
	if (owner->account)
		owner->gid = owner->account->pw_gid;
	else /* `chown USER` leaves root's group on a directory, and that must not be given to the
		user. */
		owner->gid = status.st_gid != 0 ? status.st_gid : NOBODY;
	return true;
}

static void add_quoted(struct buffer *command, const char *name, const char *value)
{
	buffer_printf(command, " %s='", name);
	for (; *value; value++)
		if (*value == '\'')
			buffer_add_text(command, "'\\''");
		else
			buffer_add(command, value, 1);
	buffer_add_text(command, "'");
}

char *local_service_command(const char *path, const char *service)
{
	struct buffer command = { 0 };
	struct owner owner;

	if (!find_other_owner(path, &owner))
		return NULL;
	/* The owner's hooks get nothing of root's: not its environment, nor its directory. */
	buffer_add_text(&command, "env -i -C / GIT_PROTOCOL=\"$GIT_PROTOCOL\" LC_ALL=C"
				  " PATH=/usr/local/bin:/usr/bin:/bin");
	add_quoted(&command, "HOME", owner.account ? owner.account->pw_dir : "/nonexistent");
	if (owner.account)
		add_quoted(&command, "USER", owner.account->pw_name);
	buffer_printf(&command, " setpriv --reuid=%u --regid=%u %s --inh-caps=-all git %s",
		      owner.uid, owner.gid, owner.account ? "--init-groups" : "--clear-groups",
		      service);
	return buffer_take(&command);
}

static bool is_in_group(const struct owner *owner, gid_t group)
{
	gid_t groups[GROUPS_MAX] = { owner->gid };
	int count = owner->account ? GROUPS_MAX : 1;

	if (owner->account)
		getgrouplist(owner->account->pw_name, owner->gid, groups, &count);
	for (int i = 0; i < MIN(count, GROUPS_MAX); i++)
		if (groups[i] == group)
			return true;
	return false;
}

static bool may_enter(const struct owner *owner, const struct stat *directory)
{
	if (directory->st_uid == owner->uid)
		return directory->st_mode & S_IXUSR;
	return directory->st_mode & (is_in_group(owner, directory->st_gid) ? S_IXGRP : S_IXOTH);
}

char *local_closed_directory(const char *path, uid_t *owner)
{
	owned(char) above = text_copy(path);
	struct owner found;
	struct stat status;

	if (!find_other_owner(path, &found))
		return NULL;
	*owner = found.uid;
	for (; !text_equal(above, "/"); text_move(&above, path_parent(above)))
		if (stat(above, &status) == 0 && !may_enter(&found, &status))
			return take(above);
	return NULL;
}
