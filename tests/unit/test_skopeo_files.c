/* What skopeo finds in /etc/containers. The test has a mount namespace of its own. */
#include <sched.h>
#include <sys/mount.h>

#include "node/image/skopeo_files.h"
#include "support/playground.h"

static void only_settings_and_the_files_that_they_name_are_copied(void **state UNUSED)
{
	playground_need_root();

	scoped(error) err = { 0 };
	scoped(process) skopeo = { 0 };

	assert_int_equal(unshare(CLONE_NEWNS), 0);
	assert_int_equal(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	assert_int_equal(mount("none", "/etc/containers", "tmpfs", 0, "mode=700"), 0);
	shell("umask 077; cd /etc/containers; mkdir keys systemd\n"
	      "touch keys/team.gpg keys/private.gpg systemd/db.container registries.conf\n"
	      "truncate -s 1G large\n"
	      "echo '{\"default\": [{\"keyPath\": \"/etc/containers/keys/team.gpg\"}]}' "
	      ">policy.json");

	assert_works(skopeo_files_mount(NULL, &skopeo, &err));

	assert_shell("cd /etc/containers; find * -type f | sort",
		     "keys/team.gpg\npolicy.json\nregistries.conf");
	assert_null(skopeo_files_need_root("registry.test/app"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(only_settings_and_the_files_that_they_name_are_copied),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
