#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/process.h"
#include "base/tree.h"
#include "support/playground.h"

static void foreign_text_becomes_one_line(void **state __attribute__((unused)))
{
	static const char *const cases[][2] = {
		{ "plain é 🐎", "plain é 🐎" },	       { "a\nb\tc\r", "a\\nb\\tc\\x0d" },
		{ "\x1b[2J\x7f", "\\x1b[2J\\x7f" },    { "\xc2\x9b", "\\xc2\\x9b" },
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" }, { "\xc0\x80", "\\xc0\\x80" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" }, { "\xf0\x9f", "\\xf0\\x9f" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) line = text_one_line(cases[i][0]);

		assert_string_equal(line, cases[i][1]);
	}
}

static void reads_numbers_and_guesses_words(void **state __attribute__((unused)))
{
	static const char *const bad[] = { "", "-1", "+1", " 1", "1x", "18446744073709551616" };
	static const char *const names[] = { "memory", "port", "env" };
	uint64_t number = 0;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(text_to_number(bad[i], UINT64_MAX, &number));
	assert_false(text_to_number("11", 10, &number));
	assert_true(text_to_number("010", 10, &number));
	assert_int_equal(number, 10);
	assert_string_equal(text_closest("memroy", names, 3), "memory");
	assert_string_equal(text_closest("prot", names, 3), "port");
	assert_null(text_closest("cpu", names, 3));
}

static void maps_stay_sorted(void **state __attribute__((unused)))
{
	scoped(map) map = { 0 };
	scoped(pairs) pairs = { 0 };
	int values[101];

	for (int i = 0; i < 101; i++) {
		owned(char) key = text_format("%03d", i * 37 % 101);

		assert_null(map_put(&map, key, &values[i * 37 % 101]));
		pairs_set(&pairs, key, key);
	}
	for (int i = 0; i < 101; i++) {
		assert_ptr_equal(map.items[i].value, &values[i]);
		assert_string_equal(pairs.items[i].value, map.items[i].key);
	}
	assert_ptr_equal(map_put(&map, "050", values), &values[50]);
	assert_ptr_equal(map_remove(&map, "050"), values);
	assert_null(map_get(&map, "050"));
	assert_ptr_equal(map_get(&map, "051"), &values[51]);
	pairs_remove(&pairs, "000");
	pairs_set(&pairs, "001", pairs_get(&pairs, "001"));
	assert_int_equal(pairs.count, 100);
	assert_string_equal(pairs.items[0].value, "001");
}

static void removes_any_tree_and_nothing_else(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };

	shell("mkdir kept tree; touch kept/file; cd tree; mkfifo fifo; ln -s ../kept directory; "
	      "ln -s ../kept/file file; ln ../kept/file hard; ln -s loop loop; ln -s kept ../link");

	owned_fd top = open("tree", O_PATH | O_CLOEXEC);
	owned_fd fifo = tree_open(top, "fifo", O_RDONLY);
	owned_fd at = tree_open(top, ".", O_PATH);

	assert_true(fifo >= 0);
	assert_int_equal(tree_open(top, "directory/file", O_RDONLY), -1);
	assert_int_equal(tree_open(top, "../kept/file", O_RDONLY), -1);
	for (int depth = 0; depth < 5000; depth++) {
		owned_fd parent = fd_take(&at);

		assert_int_equal(mkdirat(parent, "d", 0700), 0);
		at = tree_open(parent, "d", O_PATH);
	}
	fd_close(&at);
	assert_works(tree_remove("tree", &err));
	assert_works(tree_remove("tree", &err));
	assert_works(tree_remove("link", &err));
	assert_shell("find *", "kept\nkept/file");
}

static void removal_stops_at_a_mount(void **state __attribute__((unused)))
{
	playground_need_root();

	scoped(error) err = { 0 };

	shell("mkdir -p kept tree/mount; touch kept/file");
	assert_int_equal(unshare(CLONE_NEWNS), 0);
	assert_int_equal(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	assert_int_equal(mount("kept", "tree/mount", NULL, MS_BIND, NULL), 0);

	int result = tree_remove("tree", &err);

	assert_int_equal(umount("tree/mount"), 0);
	assert_refused(result, FAULT_TRANSIENT, "something is mounted in it");
	assert_true(file_exists("kept/file"));
}

static void runs_programs(void **state __attribute__((unused)))
{
	static const struct {
		const char *script;
		int64_t timeout_ms;
		const char *output, *failure;
	} cases[] = {
		{ "cat; echo $ADDED ${HOME-unset}", 60000, "in new unset\n", NULL },
		{ "ls /proc/self/fd", 60000, "0\n1\n2\n3\n", NULL },
		{ "echo first >&2; echo last >&2; exit 1", 60000, NULL, "sh failed: last" },
		{ "exit 3", 60000, NULL, "exited with status 3" },
		{ "kill -9 $$", 60000, NULL, "killed by signal 9" },
		{ "sleep 600", 20, NULL, "did not finish in 20 ms" },
	};
	scoped(error) err = { 0 };
	scoped(process) absent = { 0 };
	owned_fd inheritable = open("/dev/null", O_RDONLY);

	assert_true(inheritable > 2);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(process) process = { 0 };
		scoped(buffer) output = { 0 };

		strings_add_many(&process.argv, "sh", "-c", cases[i].script);
		pairs_set(&process.env, "ADDED", "new");
		pairs_set(&process.env, "HOME", NULL);

		int result = process_run(&process, "in ", cases[i].timeout_ms, &output, &err);

		if (cases[i].failure)
			assert_refused(result, FAULT_TRANSIENT, cases[i].failure);
		else
			assert_string_equal(buffer_text(&output), cases[i].output);
	}
	strings_add(&absent.argv, "/nonexistent/program");
	assert_refused(process_run(&absent, NULL, 60000, NULL, &err), FAULT_MISSING,
		       "not installed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(foreign_text_becomes_one_line),
		cmocka_unit_test(reads_numbers_and_guesses_words),
		cmocka_unit_test(maps_stay_sorted),
		playground_test(removes_any_tree_and_nothing_else),
		playground_test(removal_stops_at_a_mount),
		cmocka_unit_test(runs_programs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
