#include "node/sandbox/filter.h"

#include <linux/btrfs.h>
#include <linux/fs.h>
#include <linux/sched.h>
#include <seccomp.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "node/sandbox/system_calls.h"

enum { FILTER_MAX = 1 << 20, AS_BINARY_TREE = 2 };
enum {
	NEW_NAMESPACES = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC |
			 CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWTIME,
	/* buildah makes these for each step. */
	NAMESPACES_FOR_MOUNTS = CLONE_NEWNS | CLONE_NEWUTS | CLONE_NEWUSER,
};

static const struct filter {
	const char *path;
	bool debuggers, mounts;
} filters[] = {
	{ FILTER_PLAIN },
	{ FILTER_FOR_DEBUGGERS, .debuggers = true },
	{ FILTER_FOR_MOUNTS, .mounts = true },
};

/* After the first failure, `result` is a negative errno value and no rule is added. */
struct rules {
	scmp_filter_ctx context;
	int result;
};

static void rules_release(struct rules *rules)
{
	seccomp_release(rules->context);
}

static void add_calls(struct rules *rules, uint32_t action, const char *list)
{
	scoped(strings) names = { 0 };

	strings_split(&names, list, " ");
	list_each (name, &names) {
		int call = seccomp_syscall_resolve_name(*name);

		if (call >= 0 && rules->result == 0)
			rules->result = seccomp_rule_add(rules->context, action, call, 0);
	}
}

static void add_if(struct rules *rules, uint32_t action, int call, struct scmp_arg_cmp condition)
{
	if (rules->result == 0)
		rules->result = seccomp_rule_add(rules->context, action, call, 1, condition);
}

/*
 * Allows a call unless its first argument asks for a `refused` namespace. clone3() has its flags in
 * memory, where no filter can look, so it is in no list.
 */
static void refuse_namespaces(struct rules *rules, int call, uint32_t refused)
{
	add_if(rules, SCMP_ACT_ALLOW, call, SCMP_A0(SCMP_CMP_MASKED_EQ, refused, 0));
	for (uint32_t flag = 1; flag; flag <<= 1)
		if (flag & refused)
			add_if(rules, SCMP_ACT_ERRNO(EPERM), call,
			       SCMP_A0(SCMP_CMP_MASKED_EQ, flag, flag));
}

/* A network namespace does not confine every other family: AF_VSOCK reaches the hypervisor. */
static void limit_sockets(struct rules *rules)
{
	const uint32_t unsupported = SCMP_ACT_ERRNO(EAFNOSUPPORT);

	for (unsigned family = 0; family <= AF_NETLINK; family++) {
		bool allowed = family == AF_UNIX || family == AF_INET || family == AF_INET6 ||
			       family == AF_NETLINK;

		add_if(rules, allowed ? SCMP_ACT_ALLOW : unsupported, SCMP_SYS(socket),
		       SCMP_A0(SCMP_CMP_EQ, family));
	}
	add_if(rules, unsupported, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_GT, AF_NETLINK));
}

/*
 * Allows every request but those of btrfs. With them any user could make a subvolume or a snapshot
 * in the pool, which no quota would count. The three for reflinks have the same type, and stay.
 */
static void limit_ioctls(struct rules *rules)
{
	static const uint32_t reflinks[] = { FICLONE, FICLONERANGE, FIDEDUPERANGE };
	const uint32_t btrfs = BTRFS_IOCTL_MAGIC << _IOC_TYPESHIFT;

	/* A masked value can be tested only for equality, so there is a rule for each bit. */
	for (unsigned bit = 0; bit < _IOC_TYPEBITS; bit++) {
		uint32_t mask = 1U << (_IOC_TYPESHIFT + bit);

		add_if(rules, SCMP_ACT_ALLOW, SCMP_SYS(ioctl),
		       SCMP_A1(SCMP_CMP_MASKED_EQ, mask, ~btrfs & mask));
	}
	for (size_t i = 0; i < ARRAY_SIZE(reflinks); i++)
		add_if(rules, SCMP_ACT_ALLOW, SCMP_SYS(ioctl),
		       SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, reflinks[i]));
}

/* Allows asking, and what setarch(8), sanitizers and debuggers set. */
static void limit_personalities(struct rules *rules)
{
	const uint32_t harmless = PER_LINUX32 | UNAME26 | ADDR_NO_RANDOMIZE;

	add_if(rules, SCMP_ACT_ALLOW, SCMP_SYS(personality),
	       SCMP_A0(SCMP_CMP_MASKED_EQ, UINT32_MAX, UINT32_MAX));
	add_if(rules, SCMP_ACT_ALLOW, SCMP_SYS(personality),
	       SCMP_A0(SCMP_CMP_MASKED_EQ, ~harmless, 0));
}

/* Writes the filter to the descriptor. Returns a negative errno value on failure. */
static int compile(const struct filter *filter, int fd)
{
	uint32_t namespaces = NEW_NAMESPACES & ~(filter->mounts ? NAMESPACES_FOR_MOUNTS : 0);
	scoped(rules) rules = { seccomp_init(SCMP_ACT_ERRNO(ENOSYS)) };

	if (!rules.context)
		return -ENOMEM;
	/* A call in another architecture's convention, such as int 0x80, has other numbers. */
	rules.result = seccomp_attr_set(rules.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL);
	/* The kernel runs a new filter once for every call, which a search tree makes quick. */
	seccomp_attr_set(rules.context, SCMP_FLTATR_CTL_OPTIMIZE, AS_BINARY_TREE);
	add_calls(&rules, SCMP_ACT_ALLOW, calls_allowed);
	add_calls(&rules, filter->debuggers ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(EPERM),
		  calls_for_debuggers);
	add_calls(&rules, filter->mounts ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(EPERM),
		  calls_for_mounts);
	add_calls(&rules, SCMP_ACT_ERRNO(EPERM), calls_refused);
	refuse_namespaces(&rules, SCMP_SYS(clone), namespaces);
	refuse_namespaces(&rules, SCMP_SYS(unshare), namespaces);
	limit_sockets(&rules);
	limit_ioctls(&rules);
	limit_personalities(&rules);
	return rules.result < 0 ? rules.result : seccomp_export_bpf(rules.context, fd);
}

static int install(const struct host *host, const struct filter *filter, struct error *err)
{
	owned(char) path = host_path(host, filter->path);
	owned_fd compiled = process_input(NULL, 0);
	scoped(buffer) bytes = { 0 };
	int result = compiled < 0 ? -errno : compile(filter, compiled);

	if (result < 0 || lseek(compiled, 0, SEEK_SET) < 0 ||
	    fd_read_all(compiled, FILTER_MAX, &bytes) < 0)
		return error_code(err, result < 0 ? -result : errno,
				  "cannot compile the system call filter");
	return file_replace(path, bytes.data, bytes.size, (struct file_options){ 0 }, err);
}

int filters_install(const struct host *host, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(filters); i++)
		if (install(host, &filters[i], err) < 0)
			return -1;
	return 0;
}
