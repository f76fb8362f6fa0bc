#include <fcntl.h>
#include <sys/mman.h>

#include "node/filesystem/tree_copy.h"
#include "support/playground.h"

/* The tree is changed just before the pause in which it is captured. */
struct changing_pause {
	struct pause pause;
	void (*change)(void);
	unsigned begun;
};

static int begin_pause(struct pause *pause, struct error *err UNUSED)
{
	struct changing_pause *changing = (struct changing_pause *)pause;

	if (++changing->begun == 2)
		changing->change();
	return 0;
}

static int end_pause(struct pause *pause UNUSED, struct error *err UNUSED)
{
	return 0;
}

static void copy_and_compare(void (*change)(void))
{
	struct changing_pause changing = { { begin_pause, end_pause }, change };
	scoped(error) err = { 0 };

	/* Once every file counts as settled, only a new ctime can tell that one has changed. */
	shell("mkdir to; settled=$(($(date +%%s) + 3)); "
	      "until [ $(date +%%s) -gt $settled ]; do sleep 0.1; done");
	assert_works(tree_copy("from", "to",
			       &(struct tree_copy_options){ .pause = &changing.pause }, &err));
	assert_int_equal(changing.begun, 2);
	shell("diff -r --no-dereference from to");
}

static void change_files(void)
{
	shell("cd from; mv x z; mv y x; mv z y; rm gone; mkdir gone; echo 5 >sly; "
	      "touch -d 2001-01-01 sly; truncate -s 9 shrinks; fallocate -p -l 64K punched");
}

static void what_changes_after_the_first_copy_is_caught(void **state UNUSED)
{
	shell("mkdir -p from/x from/y; cd from; echo 1 >x/f; echo 2 >y/f; echo 3 >gone; "
	      "echo 4 >sly; seq 99999 | tee shrinks >punched; touch -d 2001-01-01 x/f y/f sly");
	copy_and_compare(change_files);
}

static char *page;

static void change_page(void)
{
	page[0] = 'b';
	munmap(page, 4096);
}

static void a_store_to_a_page_that_was_dirty_already_is_caught(void **state UNUSED)
{
	shell("mkdir from; truncate -s 4096 from/mapped");

	owned_fd file = open("from/mapped", O_RDWR | O_CLOEXEC);

	page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	assert_ptr_not_equal(page, MAP_FAILED);
	page[0] = 'a';
	copy_and_compare(change_page);
}

static void a_copy_keeps_what_is_harmless_and_nothing_else(void **state UNUSED)
{
	playground_need_root();

	scoped(error) err = { 0 };

	shell("mkdir from to; cd from; truncate -s 1G sparse; echo x >tool; ln tool twin; "
	      "chmod 6750 tool; mkfifo pipe; mkdir -m 1770 d; touch d/f; touch -d @5 d tool");
	assert_works(tree_copy_whole("from", "to", STRANGER, &err));
	assert_shell("ls -A to | xargs", "d sparse tool twin");
	assert_shell("stat -c '%a %h %Y %u' to/tool", "750 2 5 " STRANGER_TEXT);
	assert_shell("stat -c '%a %Y' to/d", "1770 5");
	assert_shell("stat -c '%s %b' to/sparse", "1073741824 0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(what_changes_after_the_first_copy_is_caught),
		playground_test(a_store_to_a_page_that_was_dirty_already_is_caught),
		playground_test(a_copy_keeps_what_is_harmless_and_nothing_else),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
