#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "git/remote.h"
#include "git/remote_errors.h"
#include "git/remote_watch.h"
#include "git/repo.h"
#include "support/playground.h"

#define AUDIT "paddock/audit/web-1"
#define MIRRORED "git -C mirror.git for-each-ref --format='%(refname:lstrip=2)' | xargs"

static struct remote connect_to(const char *url)
{
	scoped(error) err = { 0 };
	owned(repo) mirror = NULL;
	struct remote remote;

	assert_works(repo_claim("mirror.git", &mirror, &err));
	assert_works(remote_init(&remote, url, "mirror.git", &err));
	return remote;
}

static void make_origin(void)
{
	shell("git init -q origin; git -C origin commit -qm one --allow-empty");
}

/* As the daemon does it. */
static int run(const struct remote *remote, const struct process *command, struct error *err)
{
	scoped(buffer) said = { 0 };
	owned_fd errors = process_input(NULL, 0);
	int status = 0;
	pid_t pid = 0;

	if (process_start(command, (const int[]){ -1, -1, errors }, &pid, err) < 0)
		return -1;
	waitpid(pid, &status, 0);
	lseek(errors, 0, SEEK_SET);
	fd_read_all(errors, SIZE_MAX, &said);
	return status == 0 ? 0 : remote_explain(remote, buffer_text(&said), err);
}

static int fetch(const struct remote *remote, const char *branch, struct error *err)
{
	scoped(process) command = { 0 };
	scoped(strings) optional = { 0 };

	strings_add_many(&optional, AUDIT, "preview/*");
	remote_fetch_command(remote, branch, &optional, false, &command);
	return run(remote, &command, err);
}

static int push_main_as_audit(const struct remote *remote, struct error *err)
{
	scoped(process) command = { 0 };
	owned(char) commit = shell_output("git -C mirror.git rev-parse origin/main");

	remote_push_command(remote, commit, AUDIT, &command);
	return run(remote, &command, err);
}

static void takes_urls_apart(void **state __attribute__((unused)))
{
	static const char *const good[][3] = {
		{ "https://u:p%40x@example.test:8/a@b", "https://example.test:8/a@b", "p@x" },
		{ "https://token@[::1]/a", "https://[::1]/a", NULL },
		{ "ssh://git@example.test/a", "ssh://git@example.test/a", NULL },
		{ "git@example.test:a/b", "git@example.test:a/b", NULL },
		{ "file:///none/a%20b", "/none/a b", NULL },
		{ "/none/a:b", "/none/a:b", NULL },
	};
	static const char *const bad[] = { "",
					   "--upload-pack=hidden",
					   "a\nhidden",
					   "https://u:hidden/x@example.test/a",
					   "https://example.test/a?token=hidden",
					   "https://u:hidden%0a@example.test/a",
					   "ssh://u:hidden@example.test/a" };
	scoped(error) err = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		scoped(remote) remote = { 0 };

		assert_works(remote_init(&remote, good[i][0], "m", &err));
		assert_string_equal(remote.shown_url, good[i][1]);
		assert_true(text_equal(remote.password, good[i][2]));
		assert_int_equal(remote.local, good[i][1][0] == '/');
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		scoped(remote) remote = { 0 };

		assert_refused(remote_init(&remote, bad[i], "m", &err), FAULT_INPUT, "URL");
		assert_null(strstr(err.text, "hidden"));
	}
}

static void mirrors_just_what_is_asked_for(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(remote) remote = connect_to("origin");
	scoped(process) pack = { 0 };

	assert_refused(fetch(&remote, "main", &err), FAULT_TRANSIENT,
		       "does not appear to be a git");
	make_origin();
	assert_refused(fetch(&remote, "trunk", &err), FAULT_TRANSIENT,
		       "find remote ref refs/heads/trunk");
	assert_non_null(err.hint);
	shell("cd origin; git tag v1; for b in other preview/a " AUDIT " " AUDIT "0; do "
	      "git branch $b; done");
	setenv("GIT_OBJECT_DIRECTORY", "/nonexistent", 1);
	assert_works(fetch(&remote, "main", &err));
	unsetenv("GIT_OBJECT_DIRECTORY");
	assert_shell(MIRRORED, "origin/main origin/" AUDIT " origin/preview/a");
	assert_false(file_exists("mirror.git/FETCH_HEAD"));

	shell("cd origin; git branch -D preview/a " AUDIT
	      "; git commit -qm two --amend --allow-empty");
	assert_works(fetch(&remote, "main", &err));
	assert_shell(MIRRORED, "origin/main");
	remote_pack_command(&remote, &pack);
	assert_works(run(&remote, &pack, &err));
	assert_shell(
		"cd mirror.git; git count-objects -v | grep ^count; git log --format=%s --all; "
		"git fsck | grep -c 'dangling commit'",
		"count: 0\ntwo\n1");
}

static void a_narrow_fetch_does_not_negotiate_the_trail(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(remote) remote = connect_to("origin");
	scoped(process) command = { 0 };
	scoped(strings) optional = { 0 };
	owned(char) packets = text_format("%s.packets", remote.url);

	make_origin();
	shell("cd origin; git branch " AUDIT " $(git commit-tree -m entry HEAD^{tree})");
	assert_works(fetch(&remote, "main", &err));
	shell("git -C origin commit -qm two --allow-empty");

	strings_add(&optional, "preview/*");
	remote_fetch_command(&remote, "main", &optional, true, &command);
	pairs_set(&command.env, "GIT_TRACE_PACKET", packets);
	assert_works(run(&remote, &command, &err));
	shell("test $(git -C mirror.git rev-parse origin/main) = $(git -C origin rev-parse main)");
	shell("grep -q \"have $(git -C origin rev-parse main~)\" origin.packets");
	shell("! grep -q \"have $(git -C origin rev-parse " AUDIT ")\" origin.packets");
}

static void finds_the_default_branch(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(remote) remote = connect_to("origin");
	scoped(process) command = { 0 };
	scoped(buffer) output = { 0 };
	owned(char) branch = NULL;

	make_origin();
	shell("git -C origin branch -m release/1");
	remote_head_command(&remote, &command);
	assert_works(process_run(&command, NULL, 60000, &output, &err));
	assert_works(remote_parse_head(output.data, &branch, &err));
	assert_string_equal(branch, "release/1");
	assert_refused(remote_parse_head("ref: refs/heads/a:b\tHEAD\n", &branch, &err),
		       FAULT_MISSING, "no default branch");
}

static void explains_a_refused_push(void **state __attribute__((unused)))
{
	scoped(error) err = { 0 };
	scoped(remote) remote = connect_to("origin");

	make_origin();
	assert_works(fetch(&remote, "main", &err));
	shell("cd origin/.git/hooks; printf '#!/bin/sh\\necho frozen; exit 1' > update; chmod +x update");
	assert_refused(push_main_as_audit(&remote, &err), FAULT_TRANSIENT,
		       "the remote refused " AUDIT " (hook declined): frozen");
	shell("cd origin; rm .git/hooks/update; git commit -qm two --allow-empty; git branch " AUDIT);
	assert_refused(push_main_as_audit(&remote, &err), FAULT_TRANSIENT, "(fetch first)");
	assert_shell("git -C origin log -1 --format=%s " AUDIT, "two");
}

static void the_far_side_runs_as_the_owner(void **state __attribute__((unused)))
{
	static const unsigned owners[] = { STRANGER, 65534 };

	playground_need_root();
	make_origin();
	setenv("ROOT_SECRET", "leaked", 1);
	for (size_t i = 0; i < ARRAY_SIZE(owners); i++) {
		scoped(error) err = { 0 };
		scoped(remote) remote = connect_to("home/it's.git");
		owned(char) expected = text_format("%u 65534", owners[i]);

		shell("rm -rf home; git clone -q --bare --no-local origin \"home/it's.git\"; cd home/*; "
		      "printf '#!/bin/sh\\necho $(id -u) $(id -G) $ROOT_SECRET > who' > hooks/update; "
		      "chmod +x hooks/update; chown -R %u .; chmod 700 ..",
		      owners[i]);
		assert_refused(fetch(&remote, "main", &err), FAULT_TRANSIENT, "who may not enter");
		shell("chmod 755 home");
		assert_works(fetch(&remote, "main", &err));
		assert_works(push_main_as_audit(&remote, &err));
		assert_shell("cat home/*/who; find home/* -uid 0", expected);
	}
}

/* Refuses every request on the listener, until one has credentials. Gives that request. */
static char *await_credentials(int listener)
{
	static const char refusal[] = "HTTP/1.1 401 No\r\nWWW-Authenticate: Basic realm=\"x\"\r\n"
				      "Content-Length: 0\r\nConnection: close\r\n\r\n";

	for (;;) {
		scoped(buffer) request = { 0 };
		char byte = 0;

		assert_int_equal(poll(&(struct pollfd){ listener, POLLIN, 0 }, 1, 60000), 1);

		owned_fd client = accept(listener, NULL, NULL);

		while (!text_ends_with(buffer_text(&request), "\r\n\r\n") &&
		       read(client, &byte, 1) > 0)
			buffer_add(&request, &byte, 1);
		fd_write_all(client, refusal, strlen(refusal));
		if (strstr(buffer_text(&request), "Authorization:"))
			return buffer_take(&request);
	}
}

static void a_password_reaches_only_the_server(void **state __attribute__((unused)))
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	owned_fd listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(address);

	assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
	assert_int_equal(listen(listener, 4), 0);
	assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);

	owned(char) url = text_format("http://me:s3cret%%2F@127.0.0.1:%u/a",
				      ntohs(address.sin_port));
	scoped(error) err = { 0 };
	scoped(remote) remote = connect_to(url);
	scoped(process) command = { 0 };
	pid_t pid = 0;

	remote_head_command(&remote, &command);
	pairs_set(&command.env, "no_proxy", "127.0.0.1");
	pairs_setf(&command.env, "GIT_TRACE", "%s/commands", getenv("HOME"));
	assert_works(process_start(&command, (const int[]){ -1, -1, -1 }, &pid, &err));

	owned(char) request = await_credentials(listener);

	fd_close(&listener);
	waitpid(pid, NULL, 0);
	assert_non_null(strstr(request, "Basic bWU6czNjcmV0Lw=="));
	shell("grep -q remote-http commands; ! grep s3cret commands");
	assert_refused(remote_explain(&remote, "remote: s3cret/ is wrong\nfatal: no\n", &err),
		       FAULT_TRANSIENT, "no: ******* is wrong");
}

static void watches_branches_but_not_the_trail(void **state __attribute__((unused)))
{
	static const struct {
		const char *command;
		bool changed;
	} steps[] = {
		{ "status", false },
		{ "commit -qm two --allow-empty", true },
		{ "branch " AUDIT " main~", false },
		{ "branch -f " AUDIT, false },
		{ "branch preview/a/b main~", true },
		{ "branch -f preview/a/b", true },
		{ "tag v1", true },
		{ "pack-refs --all", true },
		{ "branch -D preview/a/b", true },
	};
	scoped(error) err = { 0 };
	scoped(remote) remote = connect_to("origin");
	owned(remote_watch) watch = NULL;

	assert_refused(remote_watch_new(&remote, &watch, &err), FAULT_MISSING,
		       "no local repository");
	make_origin();
	assert_works(remote_watch_new(&remote, &watch, &err));
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		shell("git -C origin %s", steps[i].command);
		if (remote_watch_changed(watch) != steps[i].changed)
			fail_msg("wrong answer after 'git %s'", steps[i].command);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		playground_test(takes_urls_apart),
		playground_test(mirrors_just_what_is_asked_for),
		playground_test(a_narrow_fetch_does_not_negotiate_the_trail),
		playground_test(finds_the_default_branch),
		playground_test(explains_a_refused_push),
		playground_test(the_far_side_runs_as_the_owner),
		playground_test(a_password_reaches_only_the_server),
		playground_test(watches_branches_but_not_the_trail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
