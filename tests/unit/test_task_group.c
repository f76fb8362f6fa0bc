/* Plain directories stand for the hierarchies of version 1, which a test cannot make vanish. */
#include <sys/wait.h>
#include <unistd.h>

#include "node/caps/task_group.h"
#include "support/playground.h"

static bool joins(const char *first, const char *second)
{
	owned(char) here = path_absolute(".");
	struct task_group task = { .freezer = here };
	bool forked = false;
	int status = 0;

	strings_addf(&task.joined, "%s/%s", here, first);
	strings_addf(&task.joined, "%s/%s", here, second);

	pid_t child = task_group_fork(&task, &forked);

	if (forked)
		_exit(child < 0);
	strings_release(&task.joined);
	assert_int_equal(waitpid(child, &status, 0), child);
	return status == 0;
}

static void a_task_joins_the_nearest_group_if_systemd_has_removed_a_controllers(void **state UNUSED)
{
	shell("mkdir -p systemd/stack/task cpu/stack");
	shell("touch systemd/stack/tasks systemd/stack/task/tasks cpu/tasks cpu/stack/tasks");
	assert_true(joins("systemd/stack/task", "cpu/stack/holder/task"));
	assert_shell("grep -rl 0 cpu systemd", "cpu/stack/tasks\nsystemd/stack/task/tasks");
	assert_false(joins("systemd/stack/ended", "cpu/stack"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(
			a_task_joins_the_nearest_group_if_systemd_has_removed_a_controllers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
