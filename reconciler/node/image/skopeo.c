#include "node/image/skopeo.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "node/filesystem/mount_view.h"
#include "node/image/skopeo_files.h"
#include "worker/privileges.h"
#include "worker/programs.h"

#define WORK_DIRECTORY SKOPEO_FILES "/work"

void skopeo_call_release(struct skopeo_call *call)
{
	strings_release(&call->arguments);
}

static int run(const struct skopeo_call *call, const char *auth_file, struct process *skopeo,
	       struct buffer *output, struct error *err)
{
	strings_add_many(&skopeo->argv, "skopeo", call->command);
	if (call->auth_file)
		strings_addf(&skopeo->argv, "%s=%s", call->auth_option, auth_file);
	strings_extend(&skopeo->argv, &call->arguments);
	return process_run(skopeo, NULL, call->timeout_ms, output, err);
}

/* skopeo needs a path to the directory that it can follow from "/", and the real one is root's. */
static int mount_work_directory(int directory, struct process *skopeo, struct error *err)
{
	owned(char) link = text_format("/proc/self/fd/%d", directory);

	if (fchown(directory, USER_SKOPEO, USER_SKOPEO) < 0 || mkdir(WORK_DIRECTORY, 0700) < 0 ||
	    mount(link, WORK_DIRECTORY, NULL, MS_BIND, NULL) < 0)
		return error_errno(err, "cannot give skopeo a directory to write to");
	skopeo->directory = WORK_DIRECTORY;
	return 0;
}

/* In a new mount namespace. If it sets `why_root`, it has run nothing. */
static int run_without_root(const struct skopeo_call *call, char **why_root, struct buffer *output,
			    struct error *err)
{
	/* Opened first, since the copies are mounted over directories that it could be in. */
	owned_fd directory = call->directory ?
				     open(call->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC) :
				     -1;
	scoped(process) skopeo = { .directory = "/", .user = USER_SKOPEO };

	if (call->directory && directory < 0)
		return error_errno(err, "cannot open '%s'", call->directory);
	/* No mount may reach the machine, but what the machine unmounts must be let go here too. */
	if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return error_errno(err, "cannot separate skopeo's mounts from the machine's");
	program_reduce_environment(&skopeo, true);
	if (skopeo_files_mount(call->auth_file, &skopeo, err) < 0)
		return -1;
	*why_root = skopeo_files_need_root(call->repository);
	if (*why_root)
		return 0;
	if (call->directory && mount_work_directory(directory, &skopeo, err) < 0)
		return -1;
	return run(call, SKOPEO_AUTH_FILE, &skopeo, output, err);
}

int skopeo_run(const struct skopeo_call *call, struct buffer *output, struct error *err)
{
	scoped(mount_view) own = MOUNT_VIEW_NONE;
	scoped(process) as_root = { .directory = call->directory };
	owned(char) why_root = NULL;

	if (mount_view_save(&own, err) < 0)
		return -1;
	if (unshare(CLONE_NEWNS) < 0)
		return error_errno(err, "cannot create a mount namespace for skopeo");

	int result = run_without_root(call, &why_root, output, err);

	if (mount_view_enter(&own, err) < 0)
		return -1;
	if (!why_root)
		return result;
	log_info("skopeo runs as root for %s, because %s", call->repository, why_root);
	return run(call, call->auth_file, &as_root, output, err);
}
