#include "node/embedded/embedded.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "node/embedded/mount_namespace.h"
#include "node/embedded/scope.h"
#include "node/systemd/assets.h"

#define OWN_UNIT_DIRECTORY HOST_RUN_DIRECTORY "/units"

enum { REPORT_FD = 3, LOCK_FD };

struct boot {
	struct host_state *state;
	int lock;
	struct hierarchies hierarchies;
	struct assets units;
	char *cgroup_name;
};

static const struct {
	const char *path, *text;
} settings[] = {
	/* This journald must leave the kernel's log and its audit setting to the machine. */
	{ "/etc/systemd/journald.conf", "[Journal]\nStorage=persistent\nSplitMode=none\nSeal=no\n"
					"SystemMaxUse=1G\nReadKMsg=no\nAudit=\n"
					"ForwardToWall=no\nForwardToSyslog=no\n" },
	/* Without this flag journald writes to /run, and waits to be told that /var is there. */
	{ "/run/systemd/journal/flushed", "" },
};

static void boot_release(struct boot *boot)
{
	hierarchies_release(&boot->hierarchies);
	assets_release(&boot->units);
	free(boot->cgroup_name);
}

static int write_settings(const struct boot *boot, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		owned(char) parent = path_parent(settings[i].path);

		if (directory_make(parent, 0755, err) < 0 ||
		    file_replace_text(settings[i].path, settings[i].text,
				      (struct file_options){ 0 }, err) < 0)
			return -1;
	}
	if (assets_install(&boot->units, OWN_UNIT_DIRECTORY, 0644, err) < 0)
		return -1;
	return host_state_write(HOST_CLAIM, boot->state, err);
}

/* Runs as PID 1 of the new namespace. Returns only on failure. */
static int become_manager(const struct boot *boot, struct error *err)
{
	static const int never_needed[] = { CAP_SYS_BOOT, CAP_SYS_MODULE, CAP_SYS_TIME };
	static char *const arguments[] = { SYSTEMD_DIRECTORY "/systemd", "--log-target=journal",
					   NULL };
	static char *const environment[] = {
		"container=paddock",
		"SYSTEMD_UNIT_PATH=/run/systemd/system.control:/run/systemd/transient:" HOST_UNIT_DIRECTORY
		":" OWN_UNIT_DIRECTORY,
		"SYSTEMD_GENERATOR_PATH=" HOST_RUN_DIRECTORY "/none",
		"SYSTEMD_ENVIRONMENT_GENERATOR_PATH=" HOST_RUN_DIRECTORY "/none",
		NULL,
	};

	if (setsid() < 0 ||
	    unshare(CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC) < 0)
		return error_errno(err, "cannot create namespaces");
	if (embedded_mount(boot->state->data_dir, &boot->hierarchies, err) < 0 ||
	    write_settings(boot, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(never_needed); i++)
		if (prctl(PR_CAPBSET_DROP, never_needed[i]) < 0)
			return error_errno(err, "cannot drop a capability");
	execve(arguments[0], arguments, environment);
	return error_errno(err, "cannot run '%s'", arguments[0]);
}

/* Keeps nothing of the caller's but the pipe for errors and the lock, as REPORT_FD and LOCK_FD. */
static int detach(int report, int lock)
{
	int moved_report = fcntl(report, F_DUPFD, LOCK_FD + 1);
	int moved_lock = fcntl(lock, F_DUPFD, LOCK_FD + 1);
	int null = open("/dev/null", O_RDWR);
	sigset_t none;

	for (int fd = 0; fd < REPORT_FD; fd++)
		if (dup2(null, fd) < 0)
			return -1;
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	umask(022);
	if (dup3(moved_report, REPORT_FD, O_CLOEXEC) < 0 ||
	    dup3(moved_lock, LOCK_FD, O_CLOEXEC) < 0 || setsid() < 0 || chdir("/") < 0)
		return -1;
	return close_range(LOCK_FD + 1, ~0U, 0);
}

/*
 * The control groups are saved in the state before they are made, so that host_clear() finds them
 * after a crash.
 */
static int enter_cgroups(struct boot *boot, struct error *err)
{
	bool in_scope = scope_is_needed(&boot->hierarchies);

	if (in_scope && scope_enter(boot->cgroup_name, &boot->hierarchies, err) < 0)
		return -1;
	list_each (hierarchy, &boot->hierarchies)
		strings_addf(&boot->state->cgroups, "%s/%s", hierarchy->directory,
			     boot->cgroup_name);
	if (host_state_save(boot->state, err) < 0)
		return -1;
	return cgroups_enter_new(&boot->hierarchies, boot->cgroup_name, in_scope, err);
}

/* Runs in a subprocess that exits as soon as it has forked the manager. */
static int spawn_manager(struct boot *boot, struct error *err)
{
	if (enter_cgroups(boot, err) < 0)
		return -1;
	if (unshare(CLONE_NEWPID) < 0)
		return error_errno(err, "cannot create a PID namespace");

	pid_t manager = fork();

	if (manager < 0)
		return error_errno(err, "cannot fork");
	if (manager == 0)
		return become_manager(boot, err);
	boot->state->pid = manager;
	return host_state_save(boot->state, err);
}

static int run_boot(struct boot *boot, struct error *err)
{
	scoped(buffer) failure = { 0 };
	int ends[2], status = 0;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot create a pipe");

	owned_fd report = ends[0];
	owned_fd report_to = ends[1];
	pid_t child = fork();

	if (child < 0)
		return error_errno(err, "cannot fork");
	if (child == 0) {
		if (detach(report_to, boot->lock) < 0)
			_exit(EXIT_FAILURE);
		if (spawn_manager(boot, err) < 0)
			fd_write_all(REPORT_FD, err->text, strlen(err->text));
		_exit(EXIT_SUCCESS);
	}

	/*
	 * The pipe is closed, with nothing in it, once the subprocess has exited and systemd is
	 * executed.
	 */
	fd_close(&report_to);
	fd_read_all(report, 1 << 16, &failure);
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	if (failure.size > 0)
		return error_set(err, FAULT_TRANSIENT, "%s", failure.data);
	if (status != 0)
		return error_set(err, FAULT_TRANSIENT, "cannot detach from this process");
	return 0;
}

int embedded_boot(struct host_state *state, int lock, struct error *err)
{
	scoped(boot) boot = { .state = state, .lock = lock };

	if (hierarchies_find(&boot.hierarchies, err) < 0 ||
	    assets_load(ASSETS_EMBEDDED_UNITS, &boot.units, err) < 0)
		return -1;
	state->embedded = true;
	boot.cgroup_name = text_format("paddock-%s", state->boot_id);
	return run_boot(&boot, err);
}
