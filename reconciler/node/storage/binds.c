#include "node/storage/binds.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/user_ids.h"
#include "model/layout.h"
#include "node/filesystem/mounts.h"
#include "node/filesystem/tree_copy.h"
#include "node/storage/image_volumes.h"
#include "node/storage/storage.h"
#include "spec/stack/image.h"
#include "spec/stack/mounts.h"

/* The temporary name of a new directory in /state while it is being filled. */
#define NEW_DIRECTORY ".paddock-seed"
#define SECRETS "/run/paddock/secrets/"

struct bind {
	int root, state, source;
	uid_t owner;
	const char *target, *origin;
	bool read_only;
	int opened, mounted; /* the origin and the new mount, or -1 */
};

struct binds {
	struct bind *items;
	size_t count;
};

static void binds_release(struct binds *binds)
{
	list_each (bind, binds) {
		fd_close(&bind->opened);
		fd_close(&bind->mounted);
	}
	free(binds->items);
}

/* Says what errno means for one end of the mount. */
static int refuse(const char *path, struct error *err)
{
	switch (errno) {
	case ENOENT:
		return error_set(err, FAULT_INPUT, "'%s' does not exist", path);
	case ELOOP:
		return error_set(err, FAULT_INPUT, "'%s' leads through a symbolic link", path);
	case EEXIST:
		return error_set(err, FAULT_INPUT, "'%s' leads through a broken link", path);
	case ENOTDIR:
		return error_set(err, FAULT_INPUT, "'%s' leads through a file", path);
	case EPERM:
		return error_set(err, FAULT_INPUT, "'%s' leads to a part of the sandbox", path);
	default:
		return error_errno(err, "cannot open '%s'", path);
	}
}

static char *path_of(int directory)
{
	return text_format("/proc/self/fd/%d/.", directory);
}

/* The directory belongs to root until it is filled, so the stack can move it but not enter it. */
static int fill(int new_directory, int in_image, uid_t owner, struct error *err)
{
	owned(char) from = path_of(in_image);
	owned(char) to = path_of(new_directory);
	scoped(strings) names = { 0 };
	struct stat status = { .st_mode = 0755 }, own;

	if (fstat(new_directory, &own) < 0 || own.st_uid != 0)
		return error_set(err, FAULT_TRANSIENT,
				 "the stack has replaced '" NEW_DIRECTORY "'");
	if (in_image >= 0 &&
	    (fstat(in_image, &status) < 0 || directory_list(from, &names, err) < 0))
		return error_errno(err, "cannot read the image's directory");
	if (names.count > 0)
		return tree_copy_whole(from, to, owner, err);
	if (fchmod(new_directory, status.st_mode & ACCESSPERMS) < 0 ||
	    fchown(new_directory, owner, owner) < 0)
		return error_errno(err, "cannot give a directory to user %u", owner);
	return 0;
}

static int make_in_state(const struct bind *bind, const char *below, struct error *err)
{
	owned(char) above = path_parent(below);
	owned_fd in_image = tree_open_inside(bind->root, bind->target, O_RDONLY | O_DIRECTORY);

	if (in_image < 0 && errno == ENOTDIR)
		return error_set(err, FAULT_INPUT,
				 "the image has a file there, but the state has none yet");

	owned_fd parent = tree_make(bind->state, above, tree_open, bind->owner);

	if (parent < 0 || tree_remove_at(parent, NEW_DIRECTORY) < 0 ||
	    mkdirat(parent, NEW_DIRECTORY, 0700) < 0)
		return refuse(bind->origin, err);

	owned_fd new_directory = tree_open(parent, NEW_DIRECTORY, O_RDONLY | O_DIRECTORY);

	if (fill(new_directory, in_image, bind->owner, err) < 0)
		return -1;
	if (renameat2(parent, NEW_DIRECTORY, parent, path_name(below), RENAME_NOREPLACE) < 0)
		return error_errno(err, "cannot create '%s'", bind->origin);
	return 0;
}

static int open_origin(const struct bind *bind, int *origin, struct error *err)
{
	const char *in_state = mount_below(bind->origin, "state");
	const char *below = in_state ? in_state : mount_below(bind->origin, "src");
	int top = in_state ? bind->state : bind->source;

	*origin = tree_open(top, *below ? below : ".", O_PATH);
	if (*origin < 0 && errno == ENOENT && in_state) {
		if (make_in_state(bind, below, err) < 0)
			return -1;
		*origin = tree_open(top, below, O_PATH);
	}
	return *origin < 0 ? refuse(bind->origin, err) : 0;
}

/* Makes a mount point where the image has none. -1 with errno set. */
static int open_target(const struct bind *bind, bool directory)
{
	int present = tree_open_inside(bind->root, bind->target, O_PATH);

	if (present >= 0 || errno != ENOENT)
		return present;
	if (directory)
		return tree_make(bind->root, bind->target, tree_open_inside, bind->owner);

	owned(char) above = path_parent(bind->target);
	owned_fd parent = tree_make(bind->root, above, tree_open_inside, bind->owner);

	return parent < 0 ? -1 : tree_create(parent, path_name(bind->target), bind->owner);
}

/* A secret is shown by a link, since its file is replaced when its value changes. */
static int link_secret(const struct bind *bind, struct error *err)
{
	owned(char) file = text_format(SECRETS "%s", mount_secret(bind->origin));
	owned(char) above = path_parent(bind->target);
	const char *name = path_name(bind->target);
	owned_fd parent = tree_make(bind->root, above, tree_open_inside, bind->owner);
	char present[PATH_MAX] = "";
	struct stat status;

	if (parent < 0 || fstat(parent, &status) < 0)
		return refuse(bind->target, err);
	if (!id_belongs_to(status.st_gid, bind->owner)) {
		errno = EPERM;
		return refuse(bind->target, err);
	}
	if (readlinkat(parent, name, present, sizeof(present) - 1) > 0 && text_equal(present, file))
		return 0;
	/* In a volume, the link of an earlier release is still there. */
	if (text_after(present, SECRETS) && unlinkat(parent, name, 0) < 0)
		return refuse(bind->target, err);
	if (symlinkat(file, parent, name) == 0)
		return 0;
	return errno == EEXIST ? error_set(err, FAULT_INPUT, "there is a file there already") :
				 refuse(bind->target, err);
}

static int attach(struct bind *bind, struct error *err)
{
	struct stat shown, covered;

	if (mount_secret(bind->origin))
		return link_secret(bind, err);
	if (fstat(bind->opened, &shown) < 0)
		return refuse(bind->origin, err);
	if (!S_ISDIR(shown.st_mode) && !S_ISREG(shown.st_mode))
		return error_set(err, FAULT_INPUT, "'%s' is %s", bind->origin,
				 S_ISLNK(shown.st_mode) ? "a symbolic link" :
							  "neither a file nor a directory");

	owned_fd target = open_target(bind, S_ISDIR(shown.st_mode));

	if (target < 0 || fstat(target, &covered) < 0)
		return refuse(bind->target, err);
	/*
	 * Every file of the image belongs to the stack's user. One of root's is a mount point for
	 * the launcher.
	 */
	if (!id_belongs_to(covered.st_uid, bind->owner)) {
		errno = EPERM;
		return refuse(bind->target, err);
	}
	if (S_ISDIR(shown.st_mode) != S_ISDIR(covered.st_mode))
		return error_set(err, FAULT_INPUT, "one is a directory and the other a file");
	return mount_attach(bind->opened, target, &bind->mounted, err);
}

static int prepare(struct bind *bind, struct error *err)
{
	return mount_secret(bind->origin) ? 0 : open_origin(bind, &bind->opened, err);
}

static int protect(struct bind *bind, struct error *err)
{
	return bind->read_only && bind->mounted >= 0 ? mount_make_read_only(bind->mounted, err) : 0;
}

static int for_each_bind(struct binds *binds, int (*step)(struct bind *, struct error *),
			 struct error *err)
{
	list_each (bind, binds)
		if (step(bind, err) < 0)
			return error_wrap(err, "cannot mount '%s' on '%s'", bind->origin,
					  bind->target);
	return 0;
}

/* An image's VOLUME may lead to what is no directory of its own, as /var/run leads to /run. */
static bool can_be_volume(const struct bind *bind)
{
	owned_fd target = open_target(bind, true);
	struct stat status;

	if (target < 0)
		return errno != EEXIST && errno != ENOTDIR && errno != EPERM && errno != ELOOP;
	return fstat(target, &status) < 0 ||
	       (S_ISDIR(status.st_mode) && id_belongs_to(status.st_uid, bind->owner));
}

/* Both lists are sorted, so a mount comes before those inside it. */
static void list_binds(struct bind bind, const struct pairs *volumes, const struct mounts *mounts,
		       struct binds *binds)
{
	list_each (volume, volumes) {
		bind.target = volume->key;
		bind.origin = volume->value;
		if (can_be_volume(&bind))
			*list_add(binds) = bind;
	}
	list_each (mount, mounts) {
		bind.target = mount->target;
		bind.origin = mount->from;
		bind.read_only = mount->read_only;
		*list_add(binds) = bind;
	}
}

int binds_attach(const char *data_dir, const struct record *record,
		 const struct binds_request *request, struct error *err)
{
	const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	const struct service *service = request->service;
	owned(char) state_path = layout_stack_path(data_dir, record->incarnation, STACK_STATE);
	owned(char) source_path = storage_source_path(data_dir, record, service);
	owned_fd top = open(request->root, flags);
	owned_fd state = open(state_path, flags);
	owned_fd source = tree_open_joined(source_path);
	const struct bind common = { top, state, source, record->uid, .opened = -1, .mounted = -1 };
	scoped(pairs) volumes = { 0 };
	scoped(binds) binds = { 0 };

	if (top < 0 || state < 0 || source < 0)
		return error_errno(err, "cannot open the stack's directories");
	image_volumes_list(request->image, service, request->replica, &volumes);
	list_binds(common, &volumes, &service->mounts, &binds);
	/*
	 * Directories are filled while no mount hides the image's files. Mounts become read-only
	 * last, since one inside them may need a mount point.
	 */
	if (for_each_bind(&binds, prepare, err) < 0 || for_each_bind(&binds, attach, err) < 0)
		return -1;
	return for_each_bind(&binds, protect, err);
}
