/*
 * paddock-launcher FILE: runs the command of a launch file (base/launch.h) in its sandbox. It
 * starts as root in the manager's namespaces, and takes these steps:
 *
 *	1. It joins the holder's namespaces, and adds the command's own mounts (enter.h).
 *	2. It gives up root, and loads the system call filter (confine.h).
 *	3. It forks, since only a new process can be in the holder's PID namespace (command.h).
 *	4. It relays output and signals, and ends as the command does (supervise.h). For a service
 *	   it also checks its health (health.h), and stops it gracefully (stop.h).
 *
 * The stack's processes cannot see the launcher, and see its fork only once that has no more
 * privilege than they have.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "helpers/launcher/command.h"
#include "helpers/launcher/confine.h"
#include "helpers/launcher/enter.h"
#include "helpers/launcher/supervise.h"

enum { FILE_MAX = 16 << 20, FIRST_START_S = 5 };

/* Reads a file that only root can have written. `changed` may be NULL. */
static int read_trusted(const char *path, struct buffer *contents, time_t *changed,
			struct error *err)
{
	owned_fd file = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0 || fd_read_all(file, FILE_MAX, contents) < 0)
		return error_errno(err, "cannot read '%s'", path);
	if (status.st_uid != 0 || (status.st_mode & (S_IWGRP | S_IWOTH)))
		return error_set(err, FAULT_DENIED, "refusing to run: others may write '%s'", path);
	if (changed)
		*changed = status.st_mtime;
	return 0;
}

static int read_launch(const char *path, struct launch *launch, struct error *err)
{
	scoped(buffer) contents = { 0 };
	time_t written = 0;

	if (read_trusted(path, &contents, &written, err) < 0 ||
	    launch_decode(contents.data, contents.size, launch, err) < 0)
		return -1;
	/* Paddock writes the file anew for each start of its own. An old one means a restart. */
	if ((launch->flags & LAUNCH_RESTARTS) && clock_now() - written > FIRST_START_S)
		launch->flags |= LAUNCH_REPEATED;
	return 0;
}

static int read_unit(struct unit *unit, struct error *err)
{
	const char *path = getenv(SUPERVISION_VARIABLE);
	scoped(buffer) contents = { 0 };

	if (!path)
		return 0;
	if (read_trusted(path, &contents, NULL, err) < 0 ||
	    supervision_decode(contents.data, contents.size, &unit->settings, err) < 0)
		return -1;
	return unit_begin(unit, err);
}

/* Returns only on failure. */
static int run(const char *path, struct unit *unit, struct error *err)
{
	scoped(launch) launch = { 0 };
	scoped(buffer) filter = { 0 };
	struct entrance entrance = { .users = -1 };

	if (read_launch(path, &launch, err) < 0 ||
	    read_trusted(launch.filter, &filter, NULL, err) < 0 ||
	    command_close_descriptors(err) < 0 || read_unit(unit, err) < 0)
		return -1;

	owned_fd manager = supervise_connect_to_manager();

	if (enter_sandbox(&launch, &entrance, err) < 0 ||
	    confine(&launch, &entrance.users, &filter, err) < 0)
		return -1;
	if (chdir(launch.directory) < 0)
		return error_errno(err, "cannot enter the working directory '%s'",
				   launch.directory);

	const struct log_cap_options log = { .temporary = entrance.temporary,
					     .repeated = launch.flags & LAUNCH_REPEATED };

	return supervise(&launch, unit, log, manager, err);
}

int main(int argc, char **argv)
{
	scoped(unit) unit = UNIT_INITIAL;
	scoped(error) err = { 0 };

	if (argc != 2)
		error_fill(&err, FAULT_USAGE, "usage: paddock-launcher FILE");
	else
		run(argv[1], &unit, &err);
	cron_file_end(&unit.cron_file, CRON_FAILED, LAUNCH_EXIT_REFUSED);
	command_complain(&err);
	return LAUNCH_EXIT_REFUSED;
}
