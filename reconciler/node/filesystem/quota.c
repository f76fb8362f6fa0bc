#include "node/filesystem/quota.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/btrfs.h>
#include <sys/ioctl.h>
#include <sys/mount.h>

#include "base/file.h"
#include "base/text.h"
#include "node/filesystem/subvolume.h"

#define SYSFS "/sys/fs/btrfs"

/* BTRFS_QUOTA_CTL_ENABLE_SIMPLE_QUOTA, which the headers of Debian 12 lack. */
enum { ENABLE_SIMPLE_QUOTAS = 4, LEVEL_SHIFT = 48 };

#define NUMBER_MASK ((UINT64_C(1) << LEVEL_SHIFT) - 1)

bool quotas_are_supported(void)
{
	owned_fd loads_module UNUSED = fsopen("btrfs", FSOPEN_CLOEXEC);

	return file_exists(SYSFS "/features/simple_quota");
}

int quotas_open(const char *path, struct quotas *quotas, struct error *err)
{
	struct btrfs_ioctl_fs_info_args about = { 0 };

	quotas->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (quotas->directory < 0 || ioctl(quotas->directory, BTRFS_IOC_FS_INFO, &about) < 0)
		return error_errno(err, "cannot open '%s' as btrfs", path);

	owned(char) id = text_hex(about.fsid, sizeof(about.fsid));

	quotas->sysfs = text_format(SYSFS "/%.8s-%.4s-%.4s-%.4s-%s", id, id + 8, id + 12, id + 16,
				    id + 20);
	return 0;
}

void quotas_release(struct quotas *quotas)
{
	fd_close(&quotas->directory);
	text_set(&quotas->sysfs, NULL);
}

static bool has_mode(const struct quotas *quotas, const char *wanted)
{
	owned(char) path = text_format("%s/qgroups/mode", quotas->sysfs);
	owned(char) mode = file_read_text(path);

	return text_equal(mode, wanted);
}

bool quotas_are_full(const struct quotas *quotas)
{
	return has_mode(quotas, "qgroup");
}

int quotas_enable(const struct quotas *quotas, struct error *err)
{
	struct btrfs_ioctl_quota_ctl_args request = { .cmd = ENABLE_SIMPLE_QUOTAS };

	if (has_mode(quotas, "squota"))
		return 0;
	if (ioctl(quotas->directory, BTRFS_IOC_QUOTA_CTL, &request) < 0)
		return error_errno(err, "cannot switch on the simple quotas of btrfs");
	if (!has_mode(quotas, "squota"))
		return error_set(err, FAULT_TRANSIENT,
				 "the simple quotas of btrfs are not in force");
	return 0;
}

uint64_t quota_group(unsigned level, uint64_t number)
{
	return (uint64_t)level << LEVEL_SHIFT | (number & NUMBER_MASK);
}

/* Returns -1 if it cannot be read. */
static int64_t read_number(const struct quotas *quotas, uint64_t group, const char *name)
{
	owned(char) path = text_format("%s/qgroups/%" PRIu64 "_%" PRIu64 "/%s", quotas->sysfs,
				       group >> LEVEL_SHIFT, group & NUMBER_MASK, name);
	owned(char) text = file_read_text(path);
	uint64_t number = 0;

	return text && text_to_number(text, INT64_MAX, &number) ? (int64_t)number : -1;
}

bool quota_group_exists(const struct quotas *quotas, uint64_t group)
{
	return quota_group_limit(quotas, group) >= 0;
}

int64_t quota_group_written(const struct quotas *quotas, uint64_t group)
{
	return read_number(quotas, group, "referenced");
}

int64_t quota_group_used(const struct quotas *quotas, uint64_t group)
{
	int64_t written = quota_group_written(quotas, group);
	int64_t in_memory = read_number(quotas, group, "rsv_data");

	return written < 0 || in_memory < 0 ? -1 : written + in_memory;
}

int64_t quota_group_limit(const struct quotas *quotas, uint64_t group)
{
	return read_number(quotas, group, "max_referenced");
}

int quota_group_create(const struct quotas *quotas, uint64_t group, struct error *err)
{
	struct btrfs_ioctl_qgroup_create_args request = { .create = 1, .qgroupid = group };

	if (!quota_group_exists(quotas, group) &&
	    ioctl(quotas->directory, BTRFS_IOC_QGROUP_CREATE, &request) < 0 && errno != EEXIST)
		return error_errno(err, "cannot create a quota group");
	return 0;
}

int quota_group_set_member(const struct quotas *quotas, uint64_t group, uint64_t member, bool is_in,
			   struct error *err)
{
	struct btrfs_ioctl_qgroup_assign_args request = { .assign = is_in,
							  .src = member,
							  .dst = group };

	if (ioctl(quotas->directory, BTRFS_IOC_QGROUP_ASSIGN, &request) < 0 &&
	    errno != (is_in ? EEXIST : ENOENT))
		return error_errno(err, "cannot change the members of a quota group");
	return 0;
}

int quota_group_set_limit(const struct quotas *quotas, uint64_t group, int64_t bytes,
			  struct error *err)
{
	struct btrfs_ioctl_qgroup_limit_args request = {
		.qgroupid = group,
		.lim = { .flags = BTRFS_QGROUP_LIMIT_MAX_RFER,
			 .max_rfer = bytes ? (uint64_t)bytes : UINT64_MAX },
	};

	if (quota_group_limit(quotas, group) == bytes)
		return 0;
	if (ioctl(quotas->directory, BTRFS_IOC_QGROUP_LIMIT, &request) < 0)
		return error_errno(err, "cannot set a quota");
	if (quota_group_limit(quotas, group) != bytes)
		return error_set(err, FAULT_TRANSIENT, "a quota that was set is not in force");
	return 0;
}

bool quota_group_remove(const struct quotas *quotas, uint64_t group)
{
	struct btrfs_ioctl_qgroup_create_args request = { .qgroupid = group };

	/* Linux 6.7 would remove a group that still counts data, and so lose that count. */
	if (quota_group_used(quotas, group) > 0)
		return false;
	return ioctl(quotas->directory, BTRFS_IOC_QGROUP_CREATE, &request) == 0 || errno == ENOENT;
}

int quotas_drop_stale_groups(const struct quotas *quotas, struct error *err)
{
	owned(char) directory = text_format("%s/qgroups", quotas->sysfs);
	owned(char) top = text_format("/proc/self/fd/%d", quotas->directory);
	scoped(strings) names = { 0 };

	if (directory_list(directory, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		const char *number = text_after(*name, "0_");
		uint64_t id = 0;

		if (number && text_to_number(number, NUMBER_MASK, &id) &&
		    quota_group_used(quotas, id) == 0 && !subvolume_id_exists(top, id))
			quota_group_remove(quotas, id);
	}
	return 0;
}
