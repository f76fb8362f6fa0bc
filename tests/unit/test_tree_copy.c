#include <fcntl.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "node/filesystem/tree_copy.h"
#include "support/playground.h"

/* A quiet moment so late that every file counts as settled, and only a new ctime can tell. */
static time_t much_later(void)
{
	return clock_now() + 100;
}

static struct tree_copy *gather(time_t quiet)
{
	scoped(error) err = { 0 };
	struct tree_copy *tree_copy = NULL;

	/* The clock of timestamps ticks coarsely; wait for it to pass the last of them. */
	shell("mkdir to; touch a; until touch b; [ b -nt a ]; do :; done");
	assert_works(tree_copy_open("from", "to", NULL, &tree_copy, &err));
	assert_works(tree_copy_gather(tree_copy, quiet, &err));
	return tree_copy;
}

static void finish_and_compare(struct tree_copy *tree_copy)
{
	scoped(error) err = { 0 };

	assert_works(tree_copy_capture(tree_copy, &err));
	assert_works(tree_copy_finish(tree_copy, 0, &err));
	shell("diff -r --no-dereference from to");
}

static void what_changes_after_the_first_copy_is_caught(void **state UNUSED)
{
	shell("mkdir -p from/x from/y; cd from; echo 1 >x/f; echo 2 >y/f; echo 3 >gone; "
	      "echo 4 >sly; seq 99999 | tee shrinks >punched; touch -d 2001-01-01 x/f y/f sly");

	owned(tree_copy) tree_copy = gather(much_later());

	shell("cd from; mv x z; mv y x; mv z y; rm gone; mkdir gone; echo 5 >sly; "
	      "touch -d 2001-01-01 sly; truncate -s 9 shrinks; fallocate -p -l 64K punched");
	finish_and_compare(tree_copy);
}

static void a_store_to_a_page_that_was_dirty_already_is_caught(void **state UNUSED)
{
	shell("mkdir from; truncate -s 4096 from/mapped");

	owned_fd file = open("from/mapped", O_RDWR | O_CLOEXEC);
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

	assert_ptr_not_equal(page, MAP_FAILED);
	page[0] = 'a';

	owned(tree_copy) tree_copy = gather(much_later());

	page[0] = 'b';
	munmap(page, 4096);
	finish_and_compare(tree_copy);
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
