#include "node/machine/requirements.h"

#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/tree.h"
#include "node/embedded/embedded.h"
#include "node/embedded/scope.h"
#include "node/systemd/assets.h"

enum { OLDEST_SYSTEMD = 252, FIRST_SYSTEMD_WITHOUT_CGROUP_V1 = 258 };
enum { PROGRAM_TIMEOUT_MS = 30000 };

/* One check in progress. */
struct running_check {
	const char *data_dir;
	bool embedded;
	long systemd_version; /* 0 until check_systemd() has found it */
	struct finding *finding;
};

static PRINTF_LIKE(4) void set_finding(const struct running_check *check, enum finding_level level,
				       const char *hint, const char *format, ...)
{
	check->finding->level = level;
	check->finding->text = TEXT_FROM_ARGUMENTS(format);
	check->finding->hint = text_copy(hint);
}

#define pass(check, ...) set_finding(check, FINDING_OK, NULL, __VA_ARGS__)
#define fail(check, hint, ...) set_finding(check, FINDING_FAILED, hint, __VA_ARGS__)

static void check_root(struct running_check *check)
{
	if (geteuid() == 0)
		pass(check, "running as root");
	else
		fail(check, "run it with sudo", "only root can run stacks");
}

/* The first line of PROGRAM --version, or NULL after a failure has been noted. */
static char *ask_version(const struct running_check *check, const char *program, const char *hint)
{
	scoped(process) process = { 0 };
	scoped(buffer) output = { 0 };
	scoped(error) err = { 0 };

	strings_add_many(&process.argv, program, "--version");
	if (process_run(&process, NULL, PROGRAM_TIMEOUT_MS, &output, &err) < 0) {
		fail(check, hint, "%s", err.text);
		return NULL;
	}
	return text_slice(buffer_text(&output), strcspn(buffer_text(&output), "\n"));
}

static void check_git(struct running_check *check)
{
	owned(char) version = ask_version(check, "git", "install the package 'git'");

	if (version)
		pass(check, "%s", version);
}

static void check_systemd(struct running_check *check)
{
	static const char *const files[] = { SYSTEMD_DIRECTORY "/systemd-journald",
					     SYSTEMD_DIRECTORY "/systemd-socket-proxyd" };
	const char *install = "install the package 'systemd'; it need not be the machine's init";
	owned(char) version = ask_version(check, SYSTEMD_DIRECTORY "/systemd", install);

	if (!version)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (!file_exists(files[i])) {
			fail(check, install, "'%s' is missing", files[i]);
			return;
		}
	}
	check->systemd_version = strtol(version + strcspn(version, " "), NULL, 10);
	if (check->systemd_version < OLDEST_SYSTEMD)
		fail(check, "use Debian 12, or a system as recent", "%s is older than %d", version,
		     OLDEST_SYSTEMD);
	else
		pass(check, "%s", version);
}

static void check_runtime(struct running_check *check)
{
	if (check->embedded && !file_exists("/etc/machine-id"))
		fail(check, "run 'systemd-machine-id-setup'", "'/etc/machine-id' is missing");
	else if (check->embedded)
		pass(check, "embedded: stacks run under a private systemd");
	else if (sd_booted() <= 0)
		fail(check, "set 'runtime' to 'auto' or 'embedded'",
		     "the runtime is 'system', but systemd is not this machine's init");
	else
		pass(check, "system: stacks run under this machine's systemd");
}

static bool asks_systemd(const char *configuration, const char *database)
{
	scoped(strings) lines = { 0 };

	strings_split(&lines, configuration ? configuration : "", "\n");
	list_each (line, &lines) {
		scoped(strings) words = { 0 };

		strings_split(&words, strsep(&(char *){ *line }, "#"), ": \t");
		if (words.count > 0 && text_equal(words.items[0], database))
			return strings_contain(&words, "systemd");
	}
	return false;
}

static void check_users(struct running_check *check)
{
	const char *install = "install the package 'libnss-systemd'";
	owned(char) configuration = file_read_text("/etc/nsswitch.conf");
	glob_t found = { 0 };
	bool installed = glob("{/usr,}/{lib,lib64,lib/*-linux-*}/libnss_systemd.so.2", GLOB_BRACE,
			      NULL, &found) == 0;

	globfree(&found);
	if (!installed)
		set_finding(check, FINDING_WARNING, install,
			    "libnss-systemd, which names the stacks' users, is missing");
	else if (!asks_systemd(configuration, "passwd") || !asks_systemd(configuration, "group"))
		set_finding(check, FINDING_WARNING,
			    "add 'systemd' to its 'passwd' and 'group' lines",
			    "'/etc/nsswitch.conf' does not use libnss-systemd");
	else
		pass(check, "libnss-systemd is in use");
}

static void check_cgroups(struct running_check *check)
{
	scoped(hierarchies) all = { 0 };
	scoped(error) err = { 0 };

	if (!check->embedded) {
		pass(check, "left to this machine's systemd");
		return;
	}
	if (hierarchies_find(&all, &err) < 0) {
		fail(check, "mount /proc", "%s", err.text);
		return;
	}

	bool unified = hierarchies_get(&all, ""), legacy = hierarchies_get(&all, "name=systemd");

	if (!unified && !legacy) {
		fail(check, "run 'mount -t cgroup2 none " CGROUP_ROOT "'",
		     "no control group hierarchy that systemd can use is mounted");
		return;
	}
	if (legacy && check->systemd_version >= FIRST_SYSTEMD_WITHOUT_CGROUP_V1) {
		fail(check,
		     "start the machine with only version 2 mounted, or use a systemd before 258",
		     "systemd %ld runs only on version 2 of control groups, and this machine has the %s layout",
		     check->systemd_version, unified ? "hybrid" : "legacy");
		return;
	}
	list_each (hierarchy, &all) {
		if (geteuid() == 0 && access(hierarchy->directory, W_OK) < 0) {
			fail(check, "a container must be privileged",
			     "the control group '%s' is not writable", hierarchy->directory);
			return;
		}
	}
	pass(check, "%s", !legacy ? "version 2" : unified ? "versions 1 and 2" : "version 1");
}

static void check_controllers(struct running_check *check)
{
	static const char *const wanted[] = { "cpu", "memory", "pids" };
	owned(char) at_root = file_read_text(CGROUP_ROOT "/cgroup.controllers");
	scoped(strings) systems = { 0 };
	scoped(strings) missing = { 0 };
	scoped(hierarchies) all = { 0 };
	scoped(error) ignored = { 0 };

	hierarchies_find(&all, &ignored);
	if (at_root && (!check->embedded || scope_is_needed(&all)))
		strings_split(&systems, at_root, " ");
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		if (!hierarchies_offer(&all, wanted[i]) && !strings_contain(&systems, wanted[i]))
			strings_add(&missing, wanted[i]);

	owned(char) names = strings_join(&missing, ", ");

	if (missing.count == 0)
		pass(check, "cpu, memory and pids can be limited");
	else
		set_finding(
			check, FINDING_WARNING,
			"use the system runtime, or start Paddock from the machine's root control group",
			"%s cannot be limited below this process's control group", names);
}

static void check_namespaces(struct running_check *check)
{
	int kinds = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC |
		    CLONE_NEWCGROUP;
	int status = 0;

	if (geteuid() != 0) {
		set_finding(check, FINDING_UNCHECKED, NULL, "only root can try to create them");
		return;
	}

	pid_t child = fork();

	if (child == 0)
		_exit(unshare(kinds) < 0 || mount(NULL, "/", NULL, MS_PRIVATE, NULL) < 0 ? errno :
											   0);
	if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0 && status == 0)
		pass(check, "mount, PID, network, UTS, IPC and cgroup");
	else
		fail(check, "a container must be privileged", "cannot create namespaces: %s",
		     strerror(status ? WEXITSTATUS(status) : errno));
}

static void check_seccomp(struct running_check *check)
{
	if (file_exists("/proc/sys/kernel/seccomp/actions_avail"))
		pass(check, "system calls can be filtered");
	else
		fail(check, "use a kernel built with CONFIG_SECCOMP_FILTER",
		     "the kernel cannot filter system calls");
}

static void check_system_calls(struct running_check *check)
{
	const char *hint = "use Linux 5.12 or later; a container must allow the call";
	owned_fd root = open("/", O_PATH | O_CLOEXEC);
	owned_fd again = tree_open(root, ".", O_RDONLY);

	if (again < 0)
		fail(check, hint, "openat2 does not work: %s", strerror(errno));
	else if (mount_setattr(-1, "", 0, NULL, 0) < 0 && errno == ENOSYS)
		fail(check, hint, "the kernel lacks mount_setattr");
	else
		pass(check, "openat2 and mount_setattr are there");
}

static void check_helpers(struct running_check *check)
{
	scoped(assets) helpers = { 0 };
	scoped(error) err = { 0 };

	if (assets_load(ASSETS_HELPERS, &helpers, &err) < 0)
		fail(check, err.hint, "%s", err.text);
	else if (helpers.count == 0)
		fail(check, "run 'make'", "the helper programs are missing from 'libexec'");
	else
		pass(check, "%zu program%s", helpers.count, plural(helpers.count));
}

static void check_data_directory(struct running_check *check)
{
	const char *path = check->data_dir, *elsewhere = "choose another with --data-dir";
	owned(char) shown = text_one_line(path);
	owned(char) existing = path_nearest_existing(path);
	owned_fd directory = open(existing, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (!text_equal(path, shown))
		fail(check, elsewhere,
		     "the data directory '%s' has unprintable characters in its path", shown);
	else if (directory < 0)
		fail(check, elsewhere, "cannot use '%s': %s", existing, strerror(errno));
	else if (geteuid() != 0)
		set_finding(check, FINDING_UNCHECKED, NULL, "only root can try to write '%s'",
			    path);
	else if (access(existing, W_OK) < 0)
		fail(check, elsewhere, "cannot write '%s': %s", existing, strerror(errno));
	else
		pass(check, "'%s' %s", path, file_exists(path) ? "is writable" : "can be created");
}

static const struct {
	const char *name;
	void (*run)(struct running_check *check);
} requirements[] = {
	{ "root", check_root },
	{ "git", check_git },
	{ "systemd", check_systemd },
	{ "runtime", check_runtime },
	{ "users", check_users },
	{ "cgroups", check_cgroups },
	{ "controllers", check_controllers },
	{ "namespaces", check_namespaces },
	{ "seccomp", check_seccomp },
	{ "kernel", check_system_calls },
	{ "helpers", check_helpers },
	{ "data", check_data_directory },
};

bool requirements_choose_embedded(enum runtime_kind kind)
{
	return kind == RUNTIME_AUTO ? sd_booted() <= 0 : kind == RUNTIME_EMBEDDED;
}

void requirements_check(const char *data_dir, enum runtime_kind kind, struct findings *findings)
{
	struct running_check check = { data_dir, requirements_choose_embedded(kind) };

	for (size_t i = 0; i < ARRAY_SIZE(requirements); i++) {
		check.finding = list_add(findings);
		check.finding->name = requirements[i].name;
		requirements[i].run(&check);
	}
}

int requirements_enforce(const char *data_dir, enum runtime_kind kind, struct error *err)
{
	scoped(findings) findings = { 0 };

	requirements_check(data_dir, kind, &findings);
	list_each (finding, &findings) {
		if (finding->level == FINDING_FAILED) {
			error_set(err, FAULT_INPUT, "%s", finding->text);
			return finding->hint ? error_hint(err, "%s", finding->hint) : -1;
		}
	}
	return 0;
}

void findings_release(struct findings *findings)
{
	list_each (finding, findings) {
		free(finding->text);
		free(finding->hint);
	}
	free(findings->items);
	*findings = (struct findings){ 0 };
}
