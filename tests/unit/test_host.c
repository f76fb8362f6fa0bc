/* The embedded host, and the system runtime as seen from inside one. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "node/embedded/hierarchies.h"
#include "node/machine/host_start.h"
#include "node/machine/host_stop.h"
#include "node/systemd/host.h"
#include "support/booted.h"

#define UNIT "paddock-worker@a:b.service"
#define SLEEPER "ExecStart=/bin/sleep infinity"

static void run(struct booted *booted, const char *unit, const char *lines)
{
	booted_define(booted, unit, lines);
	booted_order(booted, "StartUnit", unit);
	booted_await(booted, unit, "active");
}

static void restart(struct booted *booted)
{
	scoped(error) err = { 0 };

	host_free(take(booted->host));
	booted_check(host_start(booted->data_dir, RUNTIME_EMBEDDED, &booted->host, &err), &err);
}

static bool is_running(const char *data_dir)
{
	scoped(error) err = { 0 };
	owned(host) host = NULL;

	if (host_connect(data_dir, &host, &err) == 0)
		return true;
	assert_int_equal(err.kind, FAULT_MISSING);
	return false;
}

static void a_second_start_adopts_the_host(void **state)
{
	struct booted *booted = *state;
	owned(char) boot_id = text_copy(host_boot_id(booted->host));

	run(booted, UNIT, SLEEPER);
	assert_int_equal(getsid(host_state_of(booted->host)->pid),
			 host_state_of(booted->host)->pid);
	restart(booted);
	assert_string_equal(host_boot_id(booted->host), boot_id);
	booted_await(booted, UNIT, "active");
}

static void a_killed_host_is_cleared_and_booted_anew(void **state)
{
	struct booted *booted = *state;
	owned(char) boot_id = text_copy(host_boot_id(booted->host));
	owned(char) group = text_copy(host_state_of(booted->host)->cgroups.items[0]);
	owned(char) claim = host_path(booted->host, HOST_CLAIM);

	run(booted, UNIT, SLEEPER);
	kill(host_state_of(booted->host)->pid, SIGKILL);
	while (file_exists(claim))
		clock_sleep_ms(2);
	assert_false(is_running(booted->data_dir));
	restart(booted);
	assert_string_not_equal(host_boot_id(booted->host), boot_id);
	assert_false(file_exists(group));
}

static void stop_is_graceful_and_leaves_no_group(void **state)
{
	struct booted *booted = *state;
	owned(char) farewell = text_format("%s/farewell", booted->data_dir);
	owned(char) lines = text_format(SLEEPER "\nExecStop=/bin/touch %s", farewell);
	scoped(error) err = { 0 };

	run(booted, UNIT, lines);
	booted_check(host_stop(booted->data_dir, &err), &err);
	assert_true(file_exists(farewell));
	assert_false(is_running(booted->data_dir));
	assert_true(host_state_of(booted->host)->cgroups.count > 0);
	list_each (group, &host_state_of(booted->host)->cgroups)
		assert_false(file_exists(*group));
}

static void another_process_with_the_pid_is_not_the_host(void **state)
{
	struct booted *booted = *state;
	struct host_state reused = *host_state_of(booted->host);
	scoped(error) err = { 0 };
	void *other = NULL;

	assert_int_equal(booted_setup(&other), 0);
	reused.pid = host_state_of(((struct booted *)other)->host)->pid;
	booted_check(host_state_save(&reused, &err), &err);

	bool mistaken = is_running(booted->data_dir);
	int stopped = host_stop(booted->data_dir, &err);
	bool spared = is_running(((struct booted *)other)->data_dir);

	booted_teardown(&other);
	assert_false(mistaken);
	assert_int_equal(stopped, 0);
	assert_true(spared);
}

static void stopping_a_copy_spares_the_original(void **state)
{
	struct booted *booted = *state;
	owned(char) copy = text_format("%s/copy", booted->data_dir);
	owned(char) copied = host_file(copy, HOST_FILE_STATE);
	owned(char) directory = path_parent(copied);
	scoped(error) err = { 0 };

	booted_check(directory_make(directory, 0700, &err), &err);
	booted_check(host_state_write(copied, host_state_of(booted->host), &err), &err);
	booted_check(host_stop(copy, &err), &err);
	assert_true(is_running(booted->data_dir));
}

static void limits_reach_the_kernel(void **state)
{
	static const struct {
		const char *controller, *old_file, *new_file, *value;
	} limits[] = {
		{ "memory", "memory.limit_in_bytes", "memory.max", "67108864" },
		{ "pids", "pids.max", "pids.max", "17" },
		{ "cpu", "cpu.cfs_quota_us", "cpu.max", "25000" },
	};
	struct booted *booted = *state;
	scoped(hierarchies) all = { 0 };
	scoped(error) err = { 0 };

	booted_check(hierarchies_find(&all, &err), &err);
	run(booted, "capped.service", SLEEPER "\nMemoryMax=64M\nTasksMax=17\nCPUQuota=25%");
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		const struct hierarchy *old = hierarchies_get(&all, limits[i].controller);

		if (!hierarchies_offer(&all, limits[i].controller))
			skip();

		owned(char) path = text_format("%s/paddock-%s/system.slice/capped.service/%s",
					       (old ? old : hierarchies_get(&all, ""))->directory,
					       host_boot_id(booted->host),
					       old ? limits[i].old_file : limits[i].new_file);
		owned(char) value = file_read_text(path);

		assert_non_null(value);
		assert_non_null(text_after(value, limits[i].value));
	}
}

static void an_unprintable_path_is_refused(void **state)
{
	scoped(error) err = { 0 };
	struct host *host = NULL;

	(void)state;
	assert_int_equal(host_start("/proc/two\nlines", RUNTIME_EMBEDDED, &host, &err), -1);
	assert_non_null(strstr(err.text, "unprintable characters"));
}

/* Runs inside the embedded host, whose systemd is then the system's. */
static void the_system_runtime_takes_only_its_own(void **state)
{
	struct booted booted = { .data_dir = "/run/first" };
	scoped(error) err = { 0 };
	struct host *second = NULL;

	(void)state;
	booted_check(file_remove(HOST_CLAIM, &err), &err);
	booted_check(host_start(booted.data_dir, RUNTIME_AUTO, &booted.host, &err), &err);
	assert_string_equal(host_kind_name(booted.host), "system");
	assert_int_equal(host_start("/run/second", RUNTIME_SYSTEM, &second, &err), -1);
	assert_non_null(strstr(err.text, "already runs the stacks of '/run/first'"));

	run(&booted, UNIT, SLEEPER);
	run(&booted, "paddock.service", SLEEPER);
	booted_check(directory_make("/run/first/stacks/1", 0700, &err), &err);
	assert_int_equal(mount("tmpfs", "/run/first/stacks/1", "tmpfs", 0, NULL), 0);
	assert_int_equal(mknod(HOST_USER_DIRECTORY "/paddock-7.user", 0644, 0), 0);
	assert_int_equal(symlink("paddock-7.user", HOST_USER_DIRECTORY "/7.user"), 0);
	assert_int_equal(mknod(HOST_USER_DIRECTORY "/other.user", 0644, 0), 0);

	booted_check(host_stop(booted.data_dir, &err), &err);
	booted_await(&booted, UNIT, "inactive");
	booted_await(&booted, "paddock.service", "active");
	assert_false(file_exists(HOST_UNIT_DIRECTORY "/" UNIT));
	assert_true(file_exists(HOST_UNIT_DIRECTORY "/paddock.service"));
	assert_false(file_exists(HOST_USER_DIRECTORY "/7.user"));
	assert_true(file_exists(HOST_USER_DIRECTORY "/other.user"));
	assert_int_equal(rmdir("/run/first/stacks/1"), 0);

	booted_check(host_start("/run/second", RUNTIME_SYSTEM, &second, &err), &err);
	host_free(second);
	host_free(booted.host);
}

/* The build directory is brought along, since the host may have let go of its mount. */
static _Noreturn void run_inside(const char *data_dir)
{
	owned(char) program = path_absolute("/proc/self/exe");
	owned(char) build = text_format("%s/..", dirname(program));
	int tree = open_tree(AT_FDCWD, build, OPEN_TREE_CLONE);
	struct error err = { 0 };
	struct host *host = NULL;

	if (host_connect(data_dir, &host, &err) == 0 && host_enter(host, &err) == 0 &&
	    mkdir("/run/build", 0700) == 0 &&
	    move_mount(tree, "", AT_FDCWD, "/run/build", MOVE_MOUNT_F_EMPTY_PATH) == 0)
		execl("/run/build/unit/test_host", "test_host", "inside", NULL);
	_exit(EXIT_FAILURE);
}

static void inside_the_host_its_systemd_is_the_systems(void **state)
{
	struct booted *booted = *state;
	int status = -1;
	pid_t child = fork();

	if (child == 0)
		run_inside(booted->data_dir);
	waitpid(child, &status, 0);
	assert_int_equal(status, 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest inside[] = {
		cmocka_unit_test(the_system_runtime_takes_only_its_own),
	};
	const struct CMUnitTest tests[] = {
		booted_test(a_second_start_adopts_the_host),
		booted_test(a_killed_host_is_cleared_and_booted_anew),
		booted_test(stop_is_graceful_and_leaves_no_group),
		booted_test(another_process_with_the_pid_is_not_the_host),
		booted_test(stopping_a_copy_spares_the_original),
		booted_test(limits_reach_the_kernel),
		booted_test(inside_the_host_its_systemd_is_the_systems),
		cmocka_unit_test(an_unprintable_path_is_refused),
	};

	if (argc > 1 && text_equal(argv[1], "inside"))
		return cmocka_run_group_tests(inside, NULL, NULL);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
