#include "base/user_namespace.h"

#include <fcntl.h>
#include <linux/securebits.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/*
 * Runs in a subprocess: makes the namespace, writes an errno value, and waits until `line` is
 * closed. It keeps its capabilities as `owner`, since a machine may forbid this to plain users.
 */
static _Noreturn void make_and_wait(uid_t owner, int line)
{
	bool made = prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) == 0 &&
		    setresuid(owner, owner, owner) == 0 && unshare(CLONE_NEWUSER) == 0;
	int code = made ? 0 : errno;

	_exit(write(line, &code, sizeof(code)) < 0 || read(line, &code, sizeof(code)) < 0);
}

static int map_and_open(pid_t maker, int line, const char *map, struct error *err)
{
	owned(char) users = text_format("/proc/%d/uid_map", maker);
	owned(char) groups = text_format("/proc/%d/gid_map", maker);
	owned(char) path = text_format("/proc/%d/ns/user", maker);
	int code = ECHILD;

	if (read(line, &code, sizeof(code)) < 0 || code != 0)
		return error_code(err, code, "cannot make a user namespace");
	if (file_write_in_place(users, map, err) < 0 || file_write_in_place(groups, map, err) < 0)
		return -1;

	int namespace = open(path, O_RDONLY | O_CLOEXEC);

	return namespace < 0 ? error_errno(err, "cannot open '%s'", path) : namespace;
}

int user_namespace_make(uid_t owner, const char *map, struct error *err)
{
	int line[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) < 0)
		return error_errno(err, "cannot make a socket pair");

	pid_t maker = fork();

	if (maker == 0) {
		close(line[0]);
		make_and_wait(owner, line[1]);
	}
	fd_close(&line[1]);

	int namespace = maker < 0 ? error_errno(err, "cannot fork") :
				    map_and_open(maker, line[0], map, err);

	close(line[0]);
	if (maker > 0)
		waitpid(maker, NULL, 0);
	return namespace;
}
