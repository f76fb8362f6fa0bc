/* Merging in memory gives what stock git gives, whether or not it takes the quick way. */
#include "git/disjoint_merge.h"
#include "git/merge.h"
#include "git/source_tree.h"
#include "support/playground.h"

static const struct {
	const char *ours, *theirs;
	bool quick;
} cases[] = {
	{ "echo x >>top", "echo y >>d/e/a", true },
	{ "echo x >>d/e/a", "echo y >>d/e/b; chmod +x d/c; touch d/e/new", true },
	{ "touch d/new", "git rm -qr d/e", true },
	{ "git mv d/e/a moved", "git mv d/c d/renamed", true },
	{ "touch d/new", "rm d/c; mkdir d/c; touch d/c/file", true },
	{ "echo x >>d/c", "sed -i 1d d/c", false },
	{ "echo x >>d/c", "echo y >>d/c", false },
	{ "git mv d/c moved", "echo y >>d/c", false },
	{ "git mv d/c one", "git mv d/c other", false },
	{ "rm d/e/a", "rm d/e/b", false },
	{ "echo x >>d/e/a", "git rm -qr d/e", false },
	{ "echo x >new", "mkdir new; echo y >new/file", false },
};

static char *commit_on_base(const char *script)
{
	return shell_output("cd work; git checkout -q --detach main; %s; git add -A; "
			    "git commit -qm change; git rev-parse HEAD",
			    script);
}

static bool is_quick(struct repo *repo, const char *ours, const char *theirs)
{
	scoped(error) err = { 0 };
	owned(git_commit) one = NULL;
	owned(git_commit) other = NULL;
	bool merged = false;
	git_oid tree;

	assert_works(commit_load(repo, ours, &one, &err));
	assert_works(commit_load(repo, theirs, &other, &err));
	assert_works(disjoint_merge(repo, one, other, &tree, &merged, &err));
	return merged;
}

static void a_merge_has_the_tree_that_git_gives(void **state UNUSED)
{
	shell("git init -q -b main work; cd work; mkdir -p d/e; seq 1 20 >top; seq 21 40 >d/c; "
	      "seq 41 60 >d/e/a; seq 61 80 >d/e/b; git add .; git commit -qm base");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		owned(char) ours = commit_on_base(cases[i].ours);
		owned(char) theirs = commit_on_base(cases[i].theirs);
		owned(char) expected = shell_output(
			"tree=$(git -C work merge-tree --write-tree %s %s) && echo $tree || echo conflict",
			ours, theirs);
		scoped(error) err = { 0 };
		scoped(merge) merge = { 0 };
		owned(repo) repo = NULL;
		owned(char) tree = NULL;

		assert_works(repo_open_own("work/.git", &repo, &err));
		assert_works(repo_merge(repo, ours, theirs, &merge, &err));
		if (merge.commit)
			assert_works(repo_source_id(merge.repo,
						    &(struct repo_source){ merge.commit, "." },
						    &tree, &err));
		assert_string_equal(tree ? tree : "conflict", expected);
		assert_int_equal(is_quick(merge.repo, ours, theirs), cases[i].quick);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(a_merge_has_the_tree_that_git_gives),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
