#include "git/user_git.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

enum { ANSWER_MAX = 256 << 20, STDERR_MAX = 500 };

int user_git_start(struct user_git *git, const char *const *arguments, struct error *err)
{
	scoped(process) command = { 0 };
	owned_fd stderr_fd = process_input(NULL, 0);
	int ends[2];

	if (stderr_fd < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot run 'git'");

	owned_fd ours = ends[0];
	owned_fd theirs = ends[1];

	/* The reconciler never fetches refs/replace/, so it must change nothing here either. */
	strings_add_many(&command.argv, "git", "--no-replace-objects");
	strings_add_array(&command.argv, arguments);
	pairs_set(&command.env, "LC_ALL", "C"); /* user_git_explain() reads the messages */
	if (process_start(&command, (const int[]){ theirs, theirs, stderr_fd }, &git->pid, err) < 0)
		return -1;
	git->stderr_fd = fd_take(&stderr_fd);
	git->socket = fdopen(fd_take(&ours), "r");
	if (!git->socket)
		out_of_memory();
	return 0;
}

void user_git_send(struct user_git *git, const char *line)
{
	owned(char) whole = text_format("%s\n", line);

	TEMP_FAILURE_RETRY(send(fileno(git->socket), whole, strlen(whole), MSG_NOSIGNAL));
}

int user_git_explain(const struct user_git *git, struct error *err)
{
	char said[STDERR_MAX + 1] = "";
	scoped(strings) words = { 0 };

	if (pread(git->stderr_fd, said, STDERR_MAX, 0) <= 0)
		return error_set(err, FAULT_TRANSIENT, "git failed and did not say why");
	strings_split(&words, said, " \t\r\n");
	strings_remove(&words, "fatal:");

	owned(char) reason = strings_join(&words, " ");

	error_set(err, FAULT_TRANSIENT, "git failed: %s", reason);
	if (strstr(reason, "unknown repository extension"))
		return error_hint(err, "a newer git made this repository; put that one on PATH");
	return -1;
}

void user_git_release(struct user_git *git)
{
	if (!git->socket)
		return;
	fclose(git->socket);
	close(git->stderr_fd);
	if (git->pid)
		TEMP_FAILURE_RETRY(waitpid(git->pid, NULL, 0));
	*git = (struct user_git){ 0 };
}

int user_git_ask(const char *const *arguments, char **answer, struct error *err)
{
	scoped(user_git) git = { 0 };
	scoped(buffer) output = { 0 };
	int status = 0;

	if (user_git_start(&git, arguments, err) < 0)
		return -1;
	if (fd_read_all(fileno(git.socket), ANSWER_MAX, &output) < 0 ||
	    TEMP_FAILURE_RETRY(waitpid(git.pid, &status, 0)) < 0)
		return error_errno(err, "cannot read the output of git");
	git.pid = 0;
	if (status != 0)
		return user_git_explain(&git, err);
	*answer = text_slice(buffer_text(&output),
			     output.size - text_ends_with(buffer_text(&output), "\n"));
	return 0;
}
