#include "node/sandbox/image_root.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "base/tree.h"
#include "node/sandbox/directory.h"
#include "node/sandbox/root.h"
#include "spec/stack/build.h"
#include "spec/stack/image.h"

#define ROOTS SANDBOX_DIRECTORY "/%s/roots"

enum { ACCOUNTS_MAX = 16 << 20 };

/* Each gets a mount, which hides whatever the image has in it. */
static const char *const covered[] = { LAUNCH_HELPERS, "/dev", "/proc", "/state", "/sys" };

char *image_root_name(const struct record *record, const struct service *service, unsigned replica)
{
	owned(char) fingerprint = record_fingerprint(record, service);

	return text_format("%s.%u.%.16s", service->name, MAX(replica, 1U), fingerprint);
}

char *image_root_path(const char *stack, const char *name)
{
	return text_format(ROOTS "/%s", stack, name);
}

/*
 * Makes the path's last part a directory in `root` that belongs to user root. This and the next
 * functions return -1 with errno set.
 */
static int make_root_owned(int root, const char *path, gid_t group, mode_t mode)
{
	const char *name = path_name(path);

	unlinkat(root, name, 0);
	if ((mkdirat(root, name, mode) < 0 && errno != EEXIST) ||
	    fchownat(root, name, 0, group, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	return fchmodat(root, name, mode, 0);
}

static int replace_with_link(int directory, const char *name, const char *target)
{
	return tree_remove_at(directory, name) < 0 ? -1 : symlinkat(target, directory, name);
}

static int make_mount_points(int root, gid_t group, bool has_source, bool shares_tmp)
{
	const mode_t shared = S_ISVTX | 0775;

	if (fchown(root, 0, group) < 0 || fchmod(root, shared) < 0 ||
	    make_root_owned(root, "/run", group, shared) < 0 ||
	    (has_source && make_root_owned(root, "/src", 0, 0755) < 0) ||
	    (shares_tmp && make_root_owned(root, "/tmp", 0, 0755) < 0))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(covered); i++)
		if (make_root_owned(root, covered[i], 0, 0755) < 0)
			return -1;

	owned_fd run = tree_open(root, "run", O_RDONLY | O_DIRECTORY);

	if (run < 0 || make_root_owned(run, LAUNCH_SKELETON, 0, 0755) < 0)
		return -1;
	return replace_with_link(run, "paddock", LAUNCH_SKELETON "/run/paddock");
}

/*
 * The line goes first, so that the name means the stack's user even if the image has the same name.
 */
static int add_account(int root, int etc, const char *name, const char *line, uid_t owner)
{
	owned(char) path = text_format("/etc/%s", name);
	owned_fd own = tree_open_inside(root, path, O_RDONLY);
	scoped(buffer) text = { 0 };

	buffer_add_text(&text, line);
	if ((own >= 0 && fd_read_all(own, ACCOUNTS_MAX, &text) < 0) ||
	    tree_remove_at(etc, name) < 0)
		return -1;

	owned_fd file = tree_create(etc, name, owner);

	return file < 0 ? -1 : fd_write_all(file, text.data, text.size);
}

/* The links lead to the stack's own files, which an update keeps current. */
static int add_names(int root, uid_t id, const struct service *service, const struct image *image)
{
	const char *name = image->user ? image->user : ROOT_USER;
	owned(char) user = text_format("%s:x:%u:%u::%s:/bin/sh\n", name, id, id, image->home);
	owned(char) group = text_format("%s:x:%u:\n", name, id);
	owned_fd etc = tree_open_inside(root, "/etc", O_RDONLY | O_DIRECTORY);

	if (etc < 0)
		return -1;
	/* Root of the user namespace can become the image's users as they are. */
	if (!service->root && (add_account(root, etc, "passwd", user, id) < 0 ||
			       add_account(root, etc, "group", group, id) < 0))
		return -1;
	if (replace_with_link(etc, "hosts", LAUNCH_SKELETON "/etc/hosts") < 0)
		return -1;
	return replace_with_link(etc, "resolv.conf", LAUNCH_SKELETON "/etc/resolv.conf");
}

int image_root_add_sandbox_files(const char *root, const struct record *record,
				 const struct service *service, const struct image *image,
				 struct error *err)
{
	owned_fd top = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool has_source = service_sees_source(record->release->spec, service);

	if (top < 0 || add_names(top, record->uid, service, image) < 0 ||
	    make_mount_points(top, record->uid, has_source, !service_mounts_in(service, "/tmp")) <
		    0)
		return error_errno(err, "cannot add the sandbox's files");
	return 0;
}

int image_root_find(const struct host *host, const struct record *record,
		    const struct service *service, unsigned replica, char **path, struct error *err)
{
	owned(char) name = image_root_name(record, service, replica);
	owned(char) root = image_root_path(record->name, name);
	owned(char) inside = text_format("%s" LAUNCH_HELPERS, root);
	owned(char) helpers = host_path(host, inside);

	if (!file_exists(helpers))
		return error_set(err, FAULT_MISSING,
				 "service '%s' has not been given its image yet", service->name);
	*path = take(root);
	return 0;
}

int image_root_remove(const char *path, struct error *err)
{
	while (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
		continue;
	return tree_remove(path, err);
}

int image_roots_prune(const char *stack, const struct strings *kept, struct error *err)
{
	owned(char) directory = text_format(ROOTS, stack);
	scoped(strings) names = { 0 };

	if (directory_list(directory, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		owned(char) path = image_root_path(stack, *name);

		if (!(kept && strings_contain(kept, *name)) && image_root_remove(path, err) < 0)
			return -1;
	}
	return 0;
}
