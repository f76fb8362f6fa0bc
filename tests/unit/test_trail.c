#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "audit/history.h"
#include "audit/trail.h"
#include "identity/signature.h"
#include "support/playground.h"

#define GIT "git -C repo.git "
#define BRANCH "paddock/audit/web-1"
#define KEY "keys/audit.pem"

struct writer {
	struct repo *repo;
	struct trail *trail;
};

static struct writer writer_open(void)
{
	scoped(error) err = { 0 };
	struct writer writer = { 0 };

	assert_works(repo_claim("repo.git", &writer.repo, &err));
	assert_works(trail_open(writer.repo, "web-1", KEY, &writer.trail, &err));
	return writer;
}

static void writer_release(struct writer *writer)
{
	trail_free(writer->trail);
	repo_free(writer->repo);
}

static void seal(struct trail *trail, const char *action)
{
	trail_commit(trail,
		     &(struct trail_entry){ .action = action, .result = "ok", .actor = "paddock" });
}

static void record(struct trail *trail, const char *action)
{
	scoped(error) err = { 0 };

	seal(trail, action);
	assert_works(trail_flush(trail, &err));
}

static void stock_git_accepts_every_commit(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(writer) writer = writer_open();
	owned(key) key = NULL;

	seal(writer.trail, "start");
	trail_stage(writer.trail, "stacks/shop.json", "{}");
	trail_commit(writer.trail,
		     &(struct trail_entry){ "provision", "shop", "ok", "All ready.", 41, "abc",
					    "git:dev@example.test", NULL });
	assert_null(trail_tip(writer.trail));
	assert_works(trail_flush(writer.trail, &err));
	assert_shell(
		GIT "log --format=%B " BRANCH,
		"provision shop: ok\n\nAll ready.\n\nPaddock-Action: provision\n"
		"Paddock-Stack: shop\nPaddock-Result: ok\nPaddock-Operation: 41\n"
		"Paddock-Source: abc\nPaddock-Actor: git:dev@example.test\n\n"
		"start: ok\n\nPaddock-Action: start\nPaddock-Result: ok\nPaddock-Actor: paddock");
	assert_works(key_load(KEY, &key, &err));

	owned(char) line = signature_allowed_signer(key_public(key), "paddock@web-1");

	shell("echo '%s' > allowed; " GIT "-c gpg.ssh.allowedSignersFile=$PWD/allowed "
	      "verify-commit $(" GIT "rev-list " BRANCH ")",
	      line);
	assert_shell(GIT "fsck --strict 2>&1 | sed /^notice:.HEAD/d", "");
}

static void no_text_forges_a_trailer(void **state __attribute__((unused)))
{
	static const char *const summaries[] = {
		"Paddock-Actor: forged",
		"x\n\nPaddock-Actor: forged",
		"--- x",
		" x",
		"\r\xff\x1b",
		"# ------------------------ >8 ------------------------",
	};
	scoped(writer) writer = writer_open();

	for (size_t i = 0; i < ARRAY_SIZE(summaries); i++) {
		scoped(error) err = { 0 };
		scoped(history_entry) entry = { 0 };
		owned(char) escaped = text_one_line(summaries[i]);

		trail_commit(writer.trail,
			     &(struct trail_entry){ "exec", "a\nPaddock-Actor: b", "ok",
						    summaries[i],
						    .actor = "git:x\nPaddock-Result: failed" });
		assert_works(trail_flush(writer.trail, &err));
		assert_shell(GIT "log -1 --format=%B " BRANCH
				 " > message; grep -c ^Paddock- message; "
				 "git interpret-trailers --parse message | cut -d: -f1 | xargs",
			     "4\nPaddock-Action Paddock-Stack Paddock-Result Paddock-Actor");
		assert_works(
			history_read_entry(writer.repo, trail_tip(writer.trail), &entry, &err));
		assert_string_equal(entry.message.summary, escaped);
		assert_string_equal(pairs_get(&entry.message.trailers, TRAILER_RESULT), "ok");
	}
}

static void the_tree_follows_what_is_staged(void **state __attribute__((unused)))
{
	static const char *const paths[] = { "host.json", "operations/1.json", "stacks.txt",
					     "stacks/a.json", "stacks/b.json" };
	scoped(error) err = { 0 };
	scoped(pairs) files = { 0 };
	scoped(buffer) contents = { 0 };
	scoped(writer) writer = writer_open();

	assert_refused(history_read_file(".", "host.json", &contents, &err), FAULT_MISSING,
		       "no audit trail");
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		trail_stage(writer.trail, paths[i], "old");
	seal(writer.trail, "one");
	trail_stage(writer.trail, "operations/1.json", NULL);
	trail_stage(writer.trail, "never/there", NULL);
	trail_stage(writer.trail, "stacks/b.json", "new");
	record(writer.trail, "two");
	assert_shell(GIT "ls-tree -rt --name-only " BRANCH " | xargs",
		     "host.json stacks.txt stacks stacks/a.json stacks/b.json");

	scoped(writer) again = writer_open();

	assert_works(trail_read(again.trail, &files, &err));
	assert_int_equal(files.count, 4);
	assert_string_equal(pairs_get(&files, "stacks/a.json"), "old");
	assert_works(history_read_file(".", "stacks/b.json", &contents, &err));
	assert_string_equal(contents.data, "new");
	assert_refused(history_read_file(".", "stacks/c.json", &contents, &err), FAULT_MISSING,
		       "no file 'stacks/c.json'");
}

static void a_failed_flush_loses_and_repeats_nothing(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(writer) writer = writer_open();

	record(writer.trail, "one");
	shell("touch repo.git/refs/heads/" BRANCH ".lock");
	seal(writer.trail, "two");
	assert_refused(trail_flush(writer.trail, &err), FAULT_TRANSIENT, "cannot move");
	/* As if the swap had taken effect before it failed. */
	shell("rm repo.git/refs/heads/" BRANCH ".lock; " GIT "update-ref refs/heads/" BRANCH
	      " $(" GIT "fsck | sed -n 's/dangling commit //p')");
	record(writer.trail, "three");
	assert_shell(GIT "log --format=%s " BRANCH, "three: ok\ntwo: ok\none: ok");

	shell(GIT "update-ref refs/heads/" BRANCH " " BRANCH "~");
	seal(writer.trail, "four");
	assert_refused(trail_flush(writer.trail, &err), FAULT_TRANSIENT,
		       "something else has moved");
}

static unsigned directories_to_lose;

/* The batch calls this one, which can play `git repack -d` at the worst moment. */
int mkdirat(int directory, const char *path, mode_t mode)
{
	if (syscall(SYS_mkdirat, directory, path, mode) < 0)
		return -1;
	if (directories_to_lose > 0 && unlinkat(directory, path, AT_REMOVEDIR) == 0)
		directories_to_lose--;
	return 0;
}

static void packing_does_not_fail_a_flush(void **state __attribute__((unused)))
{
	scoped(writer) writer = writer_open();

	directories_to_lose = 3;
	record(writer.trail, "start");
	assert_int_equal(directories_to_lose, 0);
	assert_shell(GIT "rev-list --count " BRANCH, "1");
}

static void a_crash_leaves_a_batch_whole_or_absent(void **state __attribute__((unused)))
{
	static const char *const cases[][2] = { { "trail.objects-written", "0" },
						{ "trail.ref-moved", "2" } };

	setenv("PADDOCK_FAILPOINTS", ".", 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(writer) writer = writer_open();
		int status = 0;

		shell("touch %s", cases[i][0]);
		if (fork() == 0) {
			seal(writer.trail, "one");
			record(writer.trail, "two");
			_exit(0);
		}
		wait(&status);
		assert_int_equal(WTERMSIG(status), SIGKILL);
		assert_shell(GIT "rev-list --count --all", cases[i][1]);
	}
}

static void refuses_a_trail_that_is_not_its_own(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(writer) writer = writer_open();
	owned(trail) trail = NULL;
	owned(key) other = NULL;

	record(writer.trail, "one");
	assert_refused(trail_open(writer.repo, "a b", KEY, &trail, &err), FAULT_INPUT, "'a b'");
	assert_refused(trail_open(writer.repo, "web-2", KEY, &trail, &err), FAULT_INPUT,
		       "of host 'web-1'");
	shell("rm " KEY);
	assert_refused(trail_open(writer.repo, "web-1", KEY, &trail, &err), FAULT_INPUT, "missing");
	assert_works(key_create(KEY, &other, &err));
	assert_refused(trail_open(writer.repo, "web-1", KEY, &trail, &err), FAULT_INPUT,
		       "does not match the key");
}

static void assert_comparison(struct trail *trail, size_t backlog, bool foreign)
{
	scoped(error) err = { 0 };
	struct trail_comparison comparison;

	assert_works(trail_compare(trail, &comparison, &err));
	assert_int_equal(comparison.backlog, backlog);
	assert_int_equal(comparison.foreign, foreign);
}

static void compares_with_the_remote(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(writer) writer = writer_open();

	assert_comparison(writer.trail, 0, false);
	record(writer.trail, "one");
	assert_comparison(writer.trail, 1, false);
	assert_works(trail_pushed(writer.trail, trail_tip(writer.trail), &err));
	assert_comparison(writer.trail, 0, false);
	seal(writer.trail, "two");
	record(writer.trail, "three");
	assert_comparison(writer.trail, 2, false);
	shell(GIT "update-ref refs/remotes/origin/" BRANCH " $(" GIT "commit-tree -m x -p " BRANCH
		  "~ " BRANCH "^{tree})");
	assert_comparison(writer.trail, 1, true);
	shell(GIT "update-ref refs/remotes/origin/" BRANCH " $(" GIT "commit-tree -m x " BRANCH
		  "^{tree})");
	assert_comparison(writer.trail, 3, true);
	shell(GIT "update-ref -d refs/remotes/origin/" BRANCH);
	assert_comparison(writer.trail, 3, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(stock_git_accepts_every_commit),
		playground_test(no_text_forges_a_trailer),
		playground_test(the_tree_follows_what_is_staged),
		playground_test(a_failed_flush_loses_and_repeats_nothing),
		playground_test(packing_does_not_fail_a_flush),
		playground_test(a_crash_leaves_a_batch_whole_or_absent),
		playground_test(refuses_a_trail_that_is_not_its_own),
		playground_test(compares_with_the_remote),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
