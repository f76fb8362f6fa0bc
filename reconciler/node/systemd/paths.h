/* Where systemd and Paddock keep their files, as the manager sees them: see host_path(). */
#pragma once

#define CGROUP_ROOT "/sys/fs/cgroup"
#define JOURNAL_CONTROL_SOCKET "/run/systemd/journal/io.systemd.journal"

/* Units and their drop-ins. */
#define HOST_UNIT_DIRECTORY "/run/systemd/system"
/* The records of users and groups. */
#define HOST_USER_DIRECTORY "/run/userdb"
/* Paddock's own files. */
#define HOST_RUN_DIRECTORY "/run/paddock-host"
/* Copies of the helper programs, so that a half-done upgrade does not affect running stacks. */
#define HOST_HELPER_DIRECTORY HOST_RUN_DIRECTORY "/libexec"
