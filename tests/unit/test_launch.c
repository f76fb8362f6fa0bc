#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/launch.h"
#include "base/process.h"
#include "base/text.h"

static struct launch example(void)
{
	return (struct launch){ .holder = text_copy("/no/such.pid"),
				.skeleton = text_copy("/skeleton"),
				.filter = text_copy("/bin/true"),
				.user = 700001,
				.flags = LAUNCH_AS_ROOT,
				.directory = text_copy("/src/a b") };
}

static void any_text_arrives_unchanged(void **state)
{
	scoped(launch) sent = example();
	scoped(launch) got = { 0 };
	scoped(buffer) bytes = { 0 };
	scoped(error) err = { 0 };

	(void)state;
	strings_add_many(&sent.argv, "echo", "", "%n $HOME \"'\\\n", "A=b");
	strings_add_many(&sent.env, "EMPTY=", "LINES=a\nb");
	launch_add_mount(&sent, "/data:dir\n", "/state", LAUNCH_READ_ONLY);
	launch_encode(&sent, &bytes);
	assert_int_equal(launch_decode(bytes.data, bytes.size, &got, &err), 0);
	assert_int_equal(got.user, sent.user);
	assert_int_equal(got.flags, sent.flags);
	assert_null(got.image);
	assert_int_equal(got.mounts.count, 1);
	assert_string_equal(got.mounts.items[0].source, "/data:dir\n");
	assert_string_equal(got.mounts.items[0].target, "/state");
	assert_int_equal(got.mounts.items[0].flags, LAUNCH_READ_ONLY);
	assert_string_equal(got.directory, sent.directory);
	assert_true(strings_equal(&got.argv, &sent.argv));
	assert_true(strings_equal(&got.env, &sent.env));
}

/* A bar stands for NUL. */
static int decode(const char *file)
{
	owned(char) bytes = text_copy(file);
	scoped(launch) launch = { 0 };
	scoped(error) err = { 0 };

	for (char *bar = strchr(bytes, '|'); bar; bar = strchr(bar + 1, '|'))
		*bar = '\0';
	return launch_decode(bytes, strlen(file), &launch, &err);
}

static void a_damaged_file_is_refused(void **state)
{
	static const char *const files[] = {
		"",
		"paddock-launch-1|h|s||f|7|0|/|0|1|true|",
		"paddock-launch-2|h|s||f|7|0|/|0|1|true",
		"paddock-launch-2|h|s||f|7|0|/|0|2|true|",
		"paddock-launch-2|h|s||f|7|0|/|0|0|A=b|",
		"paddock-launch-2|h|s||f|0|0|/|0|1|true|",
		"paddock-launch-2|h|s||f|4294967295|0|/|0|1|true|",
		"paddock-launch-2|h|s||f|7|16|/|0|1|true|",
		"paddock-launch-2|h|s||f|7|0|/|1|1|a|b|true|",
		"paddock-launch-2|h|s||f|7|0|/|1|1|a|b|16|true|",
		"paddock-launch-2|h|s||f|7|0|/|2|1|a|b|0|true|",
	};

	(void)state;
	assert_int_equal(decode("paddock-launch-2|h|s||f|7|0|/|1|1|a|b|0|true|"), 0);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (decode(files[i]) == 0)
			fail_msg("%s was accepted", files[i]);
}

static void expect_refusal(mode_t mode, uid_t owner, const char *reason)
{
	owned(char) self = path_absolute("/proc/self/exe");
	owned(char) directory = path_parent(self);
	scoped(launch) launch = example();
	scoped(process) launcher = { 0 };
	scoped(buffer) bytes = { 0 };
	scoped(error) err = { 0 };

	strings_add(&launch.argv, "/bin/true");
	launch_encode(&launch, &bytes);

	owned_fd file = process_input(bytes.data, bytes.size);

	assert_true(fchmod(file, mode) == 0 && fchown(file, owner, 0) == 0);
	strings_addf(&launcher.argv, "%s/../libexec/paddock-launcher", directory);
	strings_addf(&launcher.argv, "/proc/%d/fd/%d", (int)getpid(), file);
	assert_int_equal(process_run(&launcher, NULL, 10000, NULL, &err), -1);
	assert_non_null(strstr(err.text, reason));
}

static void the_launcher_needs_a_holder_and_a_file_that_only_root_can_write(void **state)
{
	(void)state;
	expect_refusal(0600, 0, "the stack's sandbox is not running");
	expect_refusal(0620, 0, "others may write");
	expect_refusal(0600, 7, "others may write");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_text_arrives_unchanged),
		cmocka_unit_test(a_damaged_file_is_refused),
		cmocka_unit_test(the_launcher_needs_a_holder_and_a_file_that_only_root_can_write),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
