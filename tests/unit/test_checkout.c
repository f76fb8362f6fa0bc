#include <fcntl.h>

#include "git/files.h"
#include "git/repo.h"
#include "git/source_tree.h"
#include "support/playground.h"

/* Shell functions that write objects which `git add` would refuse. */
static const char tools[] =
	"export GIT_DIR=$PWD/repo.git; git init -q --bare\n"
	"blob() { printf \"$1\" | git hash-object -w --stdin; }\n"
	"entry() { printf '%s %s\\0' $1 \"$2\"; echo $3 | tr a-f A-F | basenc -d --base16; }\n"
	"tree() { git hash-object -w -t tree --literally --stdin; }\n"
	"tenfold() { for n in 0 1 2 3 4 5 6 7 8 9; do entry $1 $n $2; done | tree; }\n"
	"x=$(blob x); dir=$(entry 100644 x $x | tree)\n";

static int write_commit(const char *path, const char *commit, struct error *err)
{
	struct repo_source source = { commit, ".", "deploy/stacks" };
	owned(repo) repo = NULL;

	shell("rm -rf out; mkdir -m 700 out");

	owned_fd fd = open("out", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return repo_open(path, &repo, err) < 0 ?
		       -1 :
		       repo_source_write(repo, &source, fd, STRANGER, err);
}

static void writes_exact_bytes_modes_and_links(void **state __attribute__((unused)))
{
	playground_need_root();

	scoped(error) err = { 0 };
	owned(char) commit = shell_output(
		"touch outside; git init -q work; cd work; mkdir -p bin deploy/stacks; "
		"printf 'a\\n\\0$Id$' > data; touch bin/run deploy/stacks/s.yaml; chmod +x bin/run; "
		"ln -s ../outside link; echo '* text eol=crlf ident' > .gitattributes; "
		"git add .; git commit -qm one; git rev-parse HEAD");

	assert_works(write_commit("work", commit, &err));
	assert_shell("cmp work/data out/data; find out outside -printf '%p %y %m %U:%G\\n' | "
		     "LC_ALL=C sort | sed s/" STRANGER_TEXT "/S/g",
		     "out d 755 S:S\nout/.gitattributes f 644 S:S\nout/bin d 755 S:S\n"
		     "out/bin/run f 755 S:S\nout/data f 644 S:S\nout/link l 777 S:S\n"
		     "outside f 644 0:0");
}

static void refuses_unsafe_trees(void **state __attribute__((unused)))
{
	static const char *const cases[][2] = {
		{ "entry 40000 .. $dir", "'..' has a name that is not allowed" },
		{ "entry 40000 . $dir", "'.' has a name that is not allowed" },
		{ "entry 40000 .GIT $dir", "'.GIT' has a name that is not allowed" },
		{ "entry 100644 ../outside/x $x", "'../outside/x' has a name that is not allowed" },
		{ "entry 120000 a $(blob ../outside); entry 40000 a $dir", "'a' is in its" },
		{ "entry 120000 a $(blob ../outside/x); entry 100644 a $x", "'a' is in its" },
		{ "entry 100644 a $x; entry 100644 a $x", "'a' is in its directory twice" },
		{ "entry 120000 a $(blob 'a\\0b')", "the link 'a' has no valid target" },
		{ "entry 40000 lib $(entry 160000 sub $x | tree)", "'lib/sub' is a submodule" },
		{ "entry 100644 big $(blob 'version https://git-lfs.github.com/spec/v1\\nsize 9\\n')",
		  "'big' is a Git LFS pointer that has no valid 'oid'" },
		{ "for i in $(seq 12); do dir=$(tenfold 40000 $dir); done; entry 40000 a $dir",
		  "more than 500000 files" },
		{ "t=$(tenfold 100644 $(blob %01000000d)); "
		  "for i in 1 2 3; do t=$(tenfold 40000 $t); done; entry 40000 a $t",
		  "larger than 4096 MiB" },
		{ "for i in $(seq 101); do dir=$(entry 40000 d $dir | tree); done; entry 40000 a $dir",
		  "more than 100 directories deep" },
	};

	playground_need_root();
	shell("mkdir outside");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		scoped(error) err = { 0 };
		owned(char) commit = shell_output("%s git commit-tree -m unsafe $({ %s; } | tree)",
						  tools, cases[i][0]);

		assert_refused(write_commit("repo.git", commit, &err), FAULT_INPUT, cases[i][1]);
		assert_shell("ls -A outside", "");
	}
}

static void refuses_to_list_a_bomb(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(repo_files) files = { 0 };
	owned(repo) repo = NULL;
	owned(char) commit =
		shell_output("%s for i in $(seq 12); do x=$(tenfold ${mode-100644} $x); "
			     "mode=40000; done; git commit-tree -m bomb $x",
			     tools);

	assert_works(repo_open("repo.git", &repo, &err));
	assert_refused(repo_list_files(repo, commit, ".", &files, &err), FAULT_INPUT,
		       "more than 100000 entries");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(writes_exact_bytes_modes_and_links),
		playground_test(refuses_unsafe_trees),
		playground_test(refuses_to_list_a_bomb),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
