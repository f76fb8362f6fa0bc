#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "git/repo.h"
#include "git/source_tree.h"
#include "node/storage/secret_store.h"
#include "node/storage/storage.h"
#include "support/playground.h"

#define DISK "data/stacks/ab12/disk"
#define SECRETS "data/stacks/ab12/secrets"

/* A stack whose source is `app`. */
struct subject {
	struct stack spec;
	struct release release;
	struct record record;
};

static void subject_release(struct subject *subject)
{
	release_sources_release(&subject->release.sources);
	free(subject->release.revision);
}

/* Commits a new version of the source, and makes it the subject's release. */
static void subject_advance(struct subject *subject, const char *contents)
{
	scoped(error) err = { 0 };
	owned(repo) repo = NULL;
	owned(char) id = NULL;

	subject->spec.source.path = "app";
	subject->release.spec = &subject->spec;
	subject->record = (struct record){ .incarnation = "ab12",
					   .uid = STRANGER,
					   .release = &subject->release };
	assert_works(repo_claim("data/repo.git", &repo, &err));
	text_move(&subject->release.revision,
		  shell_output("git init -q work; cd work; mkdir -p app; echo %s > app/file; "
			       "git add .; git commit -qm next; git push -q ../data/repo.git main; "
			       "git rev-parse HEAD",
			       contents));
	assert_works(repo_source_id(
		repo, &(struct repo_source){ subject->release.revision, "app", NULL }, &id, &err));
	pairs_set(&subject->release.sources.ids, "app", id);
}

static void a_copy_is_made_once_and_pruned_when_unused(void **state __attribute__((unused)))
{
	playground_need_root();

	scoped(error) err = { 0 };
	scoped(subject) subject = { 0 };

	subject_advance(&subject, "one");
	assert_works(storage_prepare("data", &subject.record, &err));
	assert_shell("stat -c '%a %u' " DISK "/.. " DISK "/src " DISK "/state " DISK "/src/*-*",
		     "700 0\n755 0\n700 " STRANGER_TEXT "\n755 " STRANGER_TEXT);

	owned(char) first = storage_source_path("data", &subject.record, NULL);

	shell("echo edited > %s/file", first);
	assert_works(storage_prepare("data", &subject.record, &err));
	subject_advance(&subject, "two");
	assert_works(storage_prepare("data", &subject.record, &err));
	assert_shell("sort " DISK "/src/*/file", "edited\ntwo");
	assert_works(storage_prune("data", &subject.record, &(struct strings){ 0 }, &err));
	assert_shell("cat " DISK "/src/*/file", "two");

	subject.spec.source.path = NULL;

	owned(char) none = storage_source_path("data", &subject.record, NULL);

	shell("rmdir %s", none);
}

static void a_crash_leaves_no_half_copy(void **state __attribute__((unused)))
{
	playground_need_root();

	scoped(error) err = { 0 };
	scoped(subject) subject = { 0 };
	int status = 0;

	subject_advance(&subject, "one");
	setenv("PADDOCK_FAILPOINTS", ".", 1);
	shell("touch storage.source-written");
	if (fork() == 0)
		_exit(storage_prepare("data", &subject.record, &err));
	wait(&status);
	assert_int_equal(WTERMSIG(status), SIGKILL);

	owned(char) path = storage_source_path("data", &subject.record, NULL);

	assert_false(file_exists(path));
	assert_works(storage_prepare("data", &subject.record, &err));
	assert_shell("cat " DISK "/src/*/file", "one");
}

static void markers_last_until_erased(void **state __attribute__((unused)))
{
	playground_need_root();

	scoped(error) err = { 0 };
	scoped(subject) subject = { 0 };
	const struct record *record = &subject.record;
	owned(char) text = NULL;

	subject_advance(&subject, "one");
	assert_works(storage_prepare("data", record, &err));
	assert_works(marker_write("data", record, "init.db", "done", &err));
	assert_works(marker_read("data", record, "init.db", &text, &err));
	assert_string_equal(text, "done");
	free(take(text));
	assert_works(marker_read("data", record, "init.api", &text, &err));
	assert_null(text);
	assert_refused(marker_write("data", record, "../x", "", &err), FAULT_INPUT, "marker");

	shell("ln -s $PWD/work " DISK "/state/link");
	assert_refused(storage_erase("data", "", &err), FAULT_INPUT, "not an incarnation");
	assert_refused(storage_erase("data", "..", &err), FAULT_INPUT, "not an incarnation");
	assert_works(storage_erase("data", "ab12", &err));
	assert_works(storage_erase("data", "ab12", &err));
	assert_shell("ls -A data/stacks; cat work/app/file", "one");
}

static void a_withdrawn_host_secret_goes_and_nothing_else(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	struct secret now[] = { { "CHANGED", SECRET_GENERATE }, { "KEPT", SECRET_HOST } };
	struct secret before[] = { { "GONE", SECRET_HOST } };
	struct stack spec = { .secrets = { now, 2 } }, earlier = { .secrets = { before, 1 } };
	const struct record record = { .incarnation = "ab12",
				       .release = &(struct release){ .spec = &spec },
				       .fallback = &(struct release){ .spec = &earlier } };

	assert_works(stored_host_secrets_withdraw("data", &record, &err));
	assert_shell("test -e data || echo absent", "absent");

	shell("mkdir -p " SECRETS "; cd " SECRETS "; mkdir host state; "
	      "touch host/KEPT host/CHANGED host/GONE state/OLD");
	assert_works(stored_host_secrets_withdraw("data", &record, &err));
	assert_shell("cd " SECRETS "; echo */*", "host/KEPT state/OLD");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(a_copy_is_made_once_and_pruned_when_unused),
		playground_test(a_crash_leaves_no_half_copy),
		playground_test(markers_last_until_erased),
		playground_test(a_withdrawn_host_secret_goes_and_nothing_else),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
