#include "node/backup/handlers.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/mount_tree.h"
#include "base/text.h"
#include "model/layout.h"
#include "node/backup/host_files.h"
#include "node/backup/repository.h"
#include "node/checkpoint/copies.h"
#include "node/filesystem/space.h"
#include "node/storage/saved.h"
#include "node/systemd/host.h"

/* A backup gives way to the stacks. */
enum { NICENESS = 10 };

/* A copy in the pool can be mounted only from the manager's namespace. */
static int clone_copy_mount(const struct backup_work *work, int *tree, struct error *err)
{
	owned_fd own = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	owned(host) host = NULL;
	owned(char) path = NULL;

	if (host_find(work->data_dir, &host, err) < 0)
		return -1;
	if (own < 0 || host_join_mounts(host) < 0)
		return error_errno(err, "cannot enter the host's mount namespace");
	if (copy_find(work->data_dir, work->copy, &path, err) < 0)
		return -1;
	*tree = mount_tree_clone(path, false, MOUNT_PLAIN | MOUNT_ATTR_RDONLY);
	if (*tree < 0 || setns(own, CLONE_NEWNS) < 0)
		return error_errno(err, "cannot mount '%s'", path);
	return 0;
}

/*
 * restic needs the machine's own mounts, since the repository may be on one. And it can skip
 * the unchanged files of a subvolume only if they are at the same path each time. So the copy is
 * mounted at such a path, in a mount namespace of this process's own.
 */
static int show_copy(const struct backup_work *work, char **path, struct error *err)
{
	owned(char) own = layout_path(work->data_dir, LAYOUT_BACKUP);
	owned(char) points = text_format("%s/stacks", own);
	owned_fd tree = -1;

	*path = text_format("%s/%s", points, work->stack);
	if (clone_copy_mount(work, &tree, err) < 0 || directory_make(own, 0700, err) < 0 ||
	    directory_make(points, 0700, err) < 0)
		return -1;
	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
	    mount("tmpfs", points, "tmpfs", 0, "mode=700") < 0)
		return error_errno(err, "cannot make a mount namespace for restic");
	if (directory_make(*path, 0700, err) < 0)
		return -1;
	return mount_tree_attach(tree, *path) < 0 ? error_errno(err, "cannot mount '%s'", *path) :
						    0;
}

static int send_stack(const struct backup_work *work, char **summary, struct error *err)
{
	owned(char) directory = NULL;
	scoped(strings) parts = { 0 };
	scoped(strings) names = { 0 };

	saved_list_lasting_parts(&parts);
	list_each (part, &parts)
		strings_addf(&names, STACK_DISK "/%s", *part);
	strings_add_many(&names, STACK_MARKERS, STACK_STATE_SECRETS, SAVED_VERSION_FILE);
	if (show_copy(work, &directory, err) < 0)
		return -1;
	return repository_send(work, directory, &names, summary, err);
}

int backup_send_handle(const json_t *arguments, json_t **result, struct error *err)
{
	scoped(backup_work) work = { 0 };
	owned(char) summary = NULL;

	setpriority(PRIO_PROCESS, 0, NICENESS);
	if (backup_work_from_json(arguments, &work, err) < 0 ||
	    (work.stack ? send_stack : host_files_send)(&work, &summary, err) < 0)
		return -1;
	*result = json_pack("{so}", "summary", json_text(summary));
	return 0;
}

/* A backup that does not fit would first take the last room from the running stacks. */
static int require_room(const struct backup_work *work, const json_t *backup, const char *directory,
			struct error *err)
{
	struct space room;
	int64_t bytes = 0;

	if (repository_measure(work, backup, &bytes, err) < 0 ||
	    space_find_free(directory, true, &room, err) < 0)
		return -1;
	/* It is fetched, and then copied to the stack's disk. */
	if (bytes <= room.bytes / 2)
		return 0;
	return error_set(
		err, FAULT_INPUT,
		"the backup holds %.1fM, a restore needs twice that, and %s has %.1fM free",
		megabytes(bytes), work->in_pool ? "the pool" : "the host's disk",
		megabytes(room.bytes));
}

int backup_fetch_handle(const json_t *arguments, json_t **result, struct error *err)
{
	scoped(backup_work) work = { 0 };
	owned(json) backup = NULL;
	owned(host) host = NULL;
	owned(char) directory = NULL;

	if (backup_work_from_json(arguments, &work, err) < 0 ||
	    repository_choose(&work, &backup, err) < 0 || host_find(work.data_dir, &host, err) < 0)
		return -1;

	owned(char) data_dir = host_path(host, work.data_dir);

	if (copy_begin(data_dir, work.copy, work.in_pool, &directory, err) < 0 ||
	    require_room(&work, backup, directory, err) < 0 ||
	    repository_fetch(&work, backup, directory, err) < 0)
		return -1;
	*result = take(backup);
	return 0;
}

int backup_list_handle(const json_t *arguments, json_t **result, struct error *err)
{
	scoped(backup_work) work = { 0 };
	json_t *backups = NULL;

	if (backup_work_from_json(arguments, &work, err) < 0 ||
	    repository_list(&work, &backups, err) < 0)
		return -1;
	*result = json_pack("{so}", "backups", backups);
	return 0;
}
