#include "helpers/launcher/confine.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/capabilities.h"
#include "base/file.h"

/*
 * What an entrypoint or a package manager needs: to own, read and change the files of the
 * namespace's users, to become one of them, and to signal them. None counts outside the namespace.
 */
enum {
	ROOTS_CAPABILITIES = 1 << CAP_CHOWN | 1 << CAP_DAC_OVERRIDE | 1 << CAP_FOWNER |
			     1 << CAP_FSETID | 1 << CAP_KILL | 1 << CAP_SETGID | 1 << CAP_SETUID,
};

/* What buildah needs besides, to mount layers and to give a step the usual capabilities. */
static const uint32_t builders_capabilities = 1U << CAP_SYS_ADMIN | 1U << CAP_SYS_CHROOT |
					      1U << CAP_SETPCAP | 1U << CAP_SETFCAP |
					      1U << CAP_MKNOD | 1U << CAP_NET_BIND_SERVICE |
					      1U << CAP_NET_RAW | 1U << CAP_AUDIT_WRITE;

static int become_user(uid_t user, struct error *err)
{
	umask(077);
	return capabilities_drop(user, 0) < 0 ? error_errno(err, "cannot give up root") : 0;
}

static int become_root_inside(int users, bool mounts, struct error *err)
{
	/* Programs that root starts expect other users to be able to read what they install. */
	umask(022);
	if (setns(users, CLONE_NEWUSER) < 0)
		return error_set(
			err, FAULT_DENIED,
			"cannot run as root: the kernel made no user namespace; see user.max_user_namespaces");
	/* In this copy the kernel locks the sandbox's mounts, so none can be undone or widened. */
	if (mounts && unshare(CLONE_NEWNS) < 0)
		return error_errno(err, "cannot make a mount namespace");
	if (capabilities_drop(0, ROOTS_CAPABILITIES | (mounts ? builders_capabilities : 0)) < 0)
		return error_errno(err, "cannot become root of the user namespace");
	return 0;
}

static int load_filter(const struct buffer *filter, struct error *err)
{
	size_t length = filter->size / sizeof(struct sock_filter);
	const struct sock_fprog program = { (unsigned short)length, (void *)filter->data };

	if (length > BPF_MAXINSNS || filter->size % sizeof(struct sock_filter) != 0)
		return error_set(err, FAULT_INPUT, "the system call filter is damaged");
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0) < 0)
		return error_errno(err, "cannot load the system call filter");
	return 0;
}

int confine(const struct launch *launch, int *users, const struct buffer *filter, struct error *err)
{
	int parents_death = 0;

	/* A task's launcher is to get SIGKILL when Paddock dies, which a change of ids cancels. */
	prctl(PR_GET_PDEATHSIG, &parents_death);
	if ((*users < 0 ? become_user(launch->user, err) :
			  become_root_inside(*users, launch->flags & LAUNCH_MOUNTS, err)) < 0)
		return -1;
	prctl(PR_SET_PDEATHSIG, parents_death);
	fd_close(users);
	return load_filter(filter, err);
}
