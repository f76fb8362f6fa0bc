#include "reader/modes.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "git/mirrors.h"

static const char *const readable_names[] = { "HEAD", "objects", "packed-refs",
					      "refs", "shallow", MIRRORS_DIRECTORY };

/*
 * Git may delete any of these files meanwhile, so failures are passed over. A file that stays
 * unreadable fails the read that needs it.
 */
static void make_readable(const char *path)
{
	scoped(strings) names = { 0 };
	scoped(error) ignored = { 0 };
	struct stat status;

	if (lstat(path, &status) < 0 || S_ISLNK(status.st_mode))
		return;

	mode_t needed = S_ISDIR(status.st_mode) ? S_IROTH | S_IXOTH : S_IROTH;

	if ((status.st_mode & needed) != needed) {
		chmod(path, (status.st_mode & ALLPERMS) | needed);
		/* A default ACL overrules the umask, and would hide the next files too. */
		removexattr(path, "system.posix_acl_default");
	}
	if (S_ISDIR(status.st_mode))
		directory_list(path, &names, &ignored);
	list_each (name, &names) {
		owned(char) below = text_format("%s/%s", path, *name);

		make_readable(below);
	}
}

static int make_private(const char *path, struct error *err)
{
	struct stat status;

	/* A lock is about to become `packed-refs` or `shallow`, and passes its mode on. */
	if (text_ends_with(path, ".lock") || text_ends_with(path, ".new") ||
	    lstat(path, &status) < 0 || S_ISLNK(status.st_mode) || !(status.st_mode & S_IRWXO))
		return 0;
	if (chmod(path, status.st_mode & S_IRWXU) < 0 && errno != ENOENT)
		return error_errno(err, "cannot protect '%s'", path);
	return 0;
}

int modes_admit_group(const char *repository, gid_t group, struct error *err)
{
	scoped(strings) names = { 0 };

	if (directory_list(repository, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = text_format("%s/%s", repository, *name);

		if (text_index(*name, readable_names, ARRAY_SIZE(readable_names)) >= 0)
			make_readable(path);
		else if (make_private(path, err) < 0)
			return -1;
	}
	/* With an ACL, the group's bits of the mode would set only its mask. */
	removexattr(repository, "system.posix_acl_access");
	if (chown(repository, (uid_t)-1, group) < 0 || chmod(repository, S_IRWXU | S_IXGRP) < 0)
		return error_errno(err, "cannot open '%s' to the readers", repository);
	return 0;
}
