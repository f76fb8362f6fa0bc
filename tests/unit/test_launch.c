#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/launch.h"
#include "base/process.h"
#include "base/text.h"

static void any_text_arrives_unchanged(void **state)
{
	scoped(launch) sent = { .host_network = 4026531840, .directory = text_copy("/src/a b") };
	scoped(launch) got = { 0 };
	scoped(buffer) bytes = { 0 };
	scoped(error) err = { 0 };

	(void)state;
	strings_add_many(&sent.argv, "echo", "", "%n $HOME \"'\\\n", "A=b");
	strings_add_many(&sent.env, "EMPTY=", "LINES=a\nb");
	launch_encode(&sent, &bytes);
	assert_int_equal(launch_decode(bytes.data, bytes.size, &got, &err), 0);
	assert_int_equal(got.host_network, sent.host_network);
	assert_string_equal(got.directory, sent.directory);
	assert_true(strings_equal(&got.argv, &sent.argv));
	assert_true(strings_equal(&got.env, &sent.env));
}

static void a_damaged_file_is_refused(void **state)
{
	/* A bar stands for NUL. */
	static const char *const files[] = {
		"",
		"paddock-launch-2|1|/|1|true|",
		"paddock-launch-1|1|/|1|true",
		"paddock-launch-1|1|/|2|true|",
		"paddock-launch-1|1|/|0|A=b|",
		"paddock-launch-1|x|/|1|true|",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		owned(char) bytes = text_copy(files[i]);
		scoped(launch) launch = { 0 };
		scoped(error) err = { 0 };

		for (char *bar = strchr(bytes, '|'); bar; bar = strchr(bar + 1, '|'))
			*bar = '\0';
		assert_int_equal(launch_decode(bytes, strlen(files[i]), &launch, &err), -1);
		assert_int_equal(err.kind, FAULT_INPUT);
	}
}

static void the_launcher_runs_nothing_outside_a_sandbox(void **state)
{
	owned(char) self = path_absolute("/proc/self/exe");
	owned(char) directory = path_parent(self);
	scoped(launch) launch = { .directory = text_copy("/") };
	scoped(process) launcher = { 0 };
	scoped(buffer) bytes = { 0 };
	scoped(error) err = { 0 };

	(void)state;
	strings_add(&launch.argv, "/bin/true");
	launch_encode(&launch, &bytes);

	owned_fd file = process_input(bytes.data, bytes.size);

	strings_addf(&launcher.argv, "%s/../libexec/paddock-launch", directory);
	strings_addf(&launcher.argv, "/proc/%d/fd/%d", (int)getpid(), file);
	assert_int_equal(process_run(&launcher, NULL, 10000, NULL, &err), -1);
	assert_non_null(strstr(
		err.text, getuid() == 0 ? "refusing to run without a user other than root" :
					  "refusing to run without a private, read-only root"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_text_arrives_unchanged),
		cmocka_unit_test(a_damaged_file_is_refused),
		cmocka_unit_test(the_launcher_runs_nothing_outside_a_sandbox),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
