#include "worker/privileges.h"

#include <fcntl.h>
#include <grp.h>
#include <jansson.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* The sanitizer keeps 256 MiB of freed memory aside, and pads every allocation. */
#define WITH_OVERHEAD(bytes) (2 * (bytes) + ((size_t)384 << 20))

/* The search for leaks traces the process and reads /proc, which a confined one cannot do. */
int __lsan_is_turned_off(void)
{
	return prctl(PR_GET_DUMPABLE) == 0;
}
#else
#define WITH_OVERHEAD(bytes) (bytes)
#endif

/* jansson would answer a failed allocation with NULL, which reads as "absent". */
static void *allocate_or_end(size_t size)
{
	return xresize(NULL, size, 1);
}

/* The bound is on top of what is mapped already, which under the sanitizers is terabytes. */
int privileges_bound_memory(size_t bytes, struct error *err)
{
	owned(char) status = file_read_text("/proc/self/status");
	const char *field = status ? strstr(status, "\nVmData:") : NULL;

	if (!field)
		return error_set(err, FAULT_TRANSIENT, "cannot read VmData in /proc/self/status");

	rlim_t limit = strtoull(field + strlen("\nVmData:"), NULL, 10) * 1024 +
		       WITH_OVERHEAD(bytes);
	struct rlimit inherited;

	/* Whoever started the reconciler may have set a lower bound, which stays. */
	if (getrlimit(RLIMIT_DATA, &inherited) == 0)
		limit = MIN(limit, inherited.rlim_cur);
	if (setrlimit(RLIMIT_DATA, &(struct rlimit){ limit, limit }) < 0)
		return error_errno(err, "cannot bound the memory");
	json_set_alloc_funcs(allocate_or_end, free);
	return 0;
}

/* A read-only tmpfs that is mounted nowhere needs no room on a disk, and leaves nothing behind. */
static int open_empty_directory(void)
{
	owned_fd tmpfs = fsopen("tmpfs", FSOPEN_CLOEXEC);

	if (tmpfs < 0 || fsconfig(tmpfs, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(tmpfs, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

static int change_root(const char *root, struct error *err)
{
	owned_fd directory = *root ? open(root, O_PATH | O_DIRECTORY | O_CLOEXEC) :
				     open_empty_directory();

	if (directory < 0 || fchdir(directory) < 0 || chroot(".") < 0)
		return error_errno(err, "cannot confine the process to '%s'",
				   *root ? root : "an empty directory");
	return 0;
}

int privileges_drop(const struct confinement *confinement, struct error *err)
{
	const uid_t user = confinement->user;
	const pid_t parent = getppid();

	if (confinement->memory_bytes &&
	    privileges_bound_memory(confinement->memory_bytes, err) < 0)
		return -1;
	if (!confinement->keeps_network && unshare(CLONE_NEWNET) < 0)
		return error_errno(err, "cannot leave the network");
	if (confinement->root && change_root(confinement->root, err) < 0)
		return -1;
	if (!confinement->root && chdir("/") < 0)
		return error_errno(err, "cannot leave the working directory");
	if (setgroups(confinement->extra_group ? 1 : 0, &confinement->extra_group) < 0 ||
	    setresgid(user, user, user) < 0 || setresuid(user, user, user) < 0)
		return error_errno(err, "cannot become user %u", user);
	/* The change of user has cancelled the signal, and the parent may have died meanwhile. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return error_errno(err, "cannot give up privileges");
	if (getppid() != parent)
		raise(SIGKILL);
	return 0;
}
