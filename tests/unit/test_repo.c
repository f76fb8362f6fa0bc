#include "git/ancestry.h"
#include "git/commit.h"
#include "git/files.h"
#include "git/repo.h"
#include "git/source_tree.h"
#include "support/playground.h"

static struct repo *open_work(void)
{
	scoped(error) err = { 0 };
	struct repo *repo = NULL;

	shell("git init -q work; cd work; mkdir -p app deploy/stacks; echo one > app/a; "
	      "echo b > app.txt; ln -s app link; echo x > deploy/stacks/s.yaml; "
	      "git add .; git commit -qm one");
	assert_works(repo_open("work/app", &repo, &err));
	return repo;
}

static char *commit_after(const char *change)
{
	return shell_output("cd work; %s; git add -A; git commit -qm next --allow-empty; "
			    "git rev-parse HEAD",
			    change);
}

static void lists_and_reads_files(void **state UNUSED)
{
	scoped(error) err = { 0 };
	scoped(repo_files) files = { 0 };
	scoped(buffer) contents = { 0 };
	owned(repo) repo = open_work();
	owned(char) head = NULL;
	owned(char) author = NULL;

	assert_refused(repo_resolve(repo, "nowhere", &head, &err), FAULT_MISSING, "'nowhere'");
	assert_works(repo_resolve(repo, "main", &head, &err));
	assert_works(repo_author(repo, head, &author, &err));
	assert_string_equal(author, "dev@example.test");
	assert_works(repo_list_files(repo, head, ".", &files, &err));
	assert_int_equal(files.count, 4);
	assert_string_equal(files.items[1].path, "app/a");
	assert_int_equal(files.items[3].kind, REPO_LINK);
	assert_refused(repo_read_blob(repo, files.items[1].id, 3, &contents, &err), FAULT_INPUT,
		       "larger than 3 bytes");
	assert_works(repo_read_file(repo, head, "app/a", 4, &contents, &err));
	assert_string_equal(contents.data, "one\n");
	assert_refused(repo_list_files(repo, head, "none", &files, &err), FAULT_MISSING, "'none'");
	assert_refused(repo_list_files(repo, head, "link", &files, &err), FAULT_INPUT,
		       "'link' is a symbolic link");
}

static void damage_is_not_absence(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(repo_files) files = { 0 };
	owned(repo) repo = open_work();
	owned(char) head = commit_after("true");

	shell("cd work; rm -f .git/objects/$(git rev-parse HEAD:app | sed 's,^..,&/,')");
	assert_refused(repo_list_files(repo, head, "app", &files, &err), FAULT_TRANSIENT,
		       "cannot read object");
}

static void a_source_id_ignores_the_specs(void **state __attribute__((unused)))
{
	static const struct {
		const char *change;
		bool differs;
	} steps[] = {
		{ "true", true },
		{ "echo y > deploy/stacks/s.yaml", false },
		{ "rm -r deploy", false },
		{ "chmod +x app/a", true },
		{ "mkdir -p deploy/stacks2; echo z > deploy/stacks2/z", true },
		{ "mkdir deploy/stacks; echo z > deploy/stacks/z", false },
	};
	scoped(error) err = { 0 };
	owned(repo) repo = open_work();
	owned(char) before = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		owned(char) head = commit_after(steps[i].change);
		owned(char) id = NULL;
		struct repo_source source = { head, ".", "deploy/stacks" };

		assert_works(repo_source_id(repo, &source, &id, &err));
		assert_int_equal(!text_equal(id, before), steps[i].differs);
		text_set(&before, id);
	}
}

static void knows_ancestors_in_a_shallow_clone_too(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	owned(repo) whole = open_work();
	owned(repo) shallow = NULL;
	owned(char) old = commit_after("true");
	owned(char) new = commit_after("true");

	shell("git clone -q --depth 2 file://$PWD/work shallow");
	assert_works(repo_open("shallow", &shallow, &err));
	for (int i = 0; i < 2; i++) {
		struct repo *repo = i ? shallow : whole;
		bool forward = false, backward = true, own = false;

		assert_works(repo_is_ancestor(repo, old, new, &forward, &err));
		assert_works(repo_is_ancestor(repo, new, old, &backward, &err));
		assert_works(repo_is_ancestor(repo, new, new, &own, &err));
		assert_true(forward && !backward && own);
	}
}

static void lists_the_branches_that_are_not_merged(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(pairs) branches = { 0 };
	scoped(pairs) unmerged = { 0 };
	owned(repo) repo = open_work();
	owned(char) main = commit_after(
		"git branch old; for b in joined open; do git checkout -qb $b main; "
		"git commit -qm $b --allow-empty; done; git branch twin; git checkout -qb stacked; "
		"git commit -qm more --allow-empty; git checkout -q --orphan unrelated; "
		"git commit -qm alone; git checkout -q main; git merge -q --no-ff -m m joined");

	assert_works(repo_list_refs(repo, "refs/heads/", &branches, &err));
	assert_works(repo_list_unmerged(repo, &branches, main, &unmerged, &err));
	assert_int_equal(branches.count, 7);
	pairs_remove(&branches, "main");
	pairs_remove(&branches, "old");
	pairs_remove(&branches, "joined");
	assert_true(pairs_equal(&unmerged, &branches));

	pairs_set(&branches, "lost", "0123456789012345678901234567890123456789");
	assert_refused(repo_list_unmerged(repo, &branches, main, &unmerged, &err), FAULT_TRANSIENT,
		       "cannot walk the history");
}

static void sets_and_swaps_refs(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(pairs) refs = { 0 };
	owned(repo) repo = open_work();
	owned(char) a = commit_after("true");
	owned(char) b = commit_after("true");

	assert_works(repo_swap_ref(repo, "refs/pins/x/y", NULL, a, &err));
	assert_refused(repo_swap_ref(repo, "refs/pins/x/y", NULL, b, &err), FAULT_TRANSIENT,
		       "moved");
	assert_refused(repo_swap_ref(repo, "refs/pins/x/y", b, b, &err), FAULT_TRANSIENT, "moved");
	assert_works(repo_swap_ref(repo, "refs/pins/x/y", a, b, &err));
	assert_works(repo_set_ref(repo, "refs/pins/z", a, &err));
	assert_works(repo_set_ref(repo, "refs/pins/z", NULL, &err));
	assert_works(repo_set_ref(repo, "refs/pins/z", NULL, &err));
	assert_works(repo_list_refs(repo, "refs/pins/", &refs, &err));
	assert_int_equal(refs.count, 1);
	assert_string_equal(pairs_get(&refs, "x/y"), b);
}

static void claiming_clears_what_a_crash_left(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	owned(repo) first = NULL;
	owned(repo) second = NULL;

	shell("mkdir -p own.git.new/objects");
	assert_works(repo_claim("own.git", &first, &err));
	shell("cd own.git; mkdir -p refs/heads/a; "
	      "touch refs/heads/a/b.lock packed-refs.lock objects/pack/tmp_pack_1");
	assert_works(repo_claim("own.git", &second, &err));
	assert_shell("stat -c %a own.git; find own.git* -type f | sort; git -C own.git fsck",
		     "700\nown.git/HEAD\nown.git/config");
}

static void opens_the_checkout_of_another_user(void **state __attribute__((unused)))
{
	playground_need_root();

	scoped(error) err = { 0 };
	owned(repo) repo = NULL;

	assert_refused(repo_open(".", &repo, &err), FAULT_MISSING, "no Git repository");
	shell("git init -q theirs; chown -R %d theirs", STRANGER);
	assert_works(repo_open("theirs", &repo, &err));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(lists_and_reads_files),
		playground_test(damage_is_not_absence),
		playground_test(a_source_id_ignores_the_specs),
		playground_test(knows_ancestors_in_a_shallow_clone_too),
		playground_test(lists_the_branches_that_are_not_merged),
		playground_test(sets_and_swaps_refs),
		playground_test(claiming_clears_what_a_crash_left),
		playground_test(opens_the_checkout_of_another_user),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
