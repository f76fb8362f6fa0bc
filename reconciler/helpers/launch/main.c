/*
 * paddock-launch FILE: the first program of every sandboxed unit. It checks that the sandbox is in
 * place, since systemd silently skips what the kernel lacks, and then executes the command in the
 * file. Its exit statuses are those of env(1).
 */
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/launch.h"
#include "base/text.h"
#include "helpers/launch/output.h"

enum { EXIT_REFUSED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };
enum { LAUNCH_FILE_MAX = 16 << 20, NETWORK_WAIT_MS = 30000, FIRST_START_S = 5 };

static bool is_read_only(const char *path)
{
	struct statvfs system;

	return statvfs(path, &system) == 0 && (system.f_flag & ST_RDONLY);
}

static bool is_socket(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISSOCK(status.st_mode);
}

static bool is_in_image(void)
{
	return file_exists(LAUNCH_SKELETON);
}

static const char *expiry_file(void)
{
	return is_in_image() ? LAUNCH_SKELETON LAUNCH_EXPIRY : LAUNCH_EXPIRY;
}

/* The first part of the sandbox that is absent, or NULL. */
static const char *missing_protection(const struct launch *launch)
{
	struct stat network;

	if (getuid() == 0 || geteuid() == 0 || getegid() == 0)
		return "a user other than root";
	if (!file_exists(LAUNCH_FILES) || !is_read_only(is_in_image() ? LAUNCH_SKELETON : "/"))
		return "a private, read-only root";
	if (stat("/proc/self/ns/net", &network) < 0 || network.st_ino == launch->host_network)
		return "a network of its own";
	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1)
		return "a bar on new privileges";
	if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) != SECCOMP_MODE_FILTER)
		return "a system call filter";
	if (file_exists("/proc/1/stat"))
		return "a /proc that hides other users (Linux 5.8 or later)";
	if (is_socket("/run/systemd/journal/socket"))
		return "a root that hides the journal's sockets";
	return NULL;
}

/*
 * Waits until the stack's network is set up. The unit that does so starts at the same time as this
 * one, and the setting that is read here is the last that it makes.
 */
static bool await_network(void)
{
	for (int64_t until_ms = clock_monotonic_ms() + NETWORK_WAIT_MS;; clock_sleep_ms(1)) {
		owned(char) first = file_read_text("/proc/sys/net/ipv4/ip_unprivileged_port_start");

		if (text_equal(first, "0"))
			return true;
		if (clock_left_ms(until_ms) == 0)
			return false;
	}
}

static bool has_expired(void)
{
	owned(char) text = file_read_text(expiry_file());
	uint64_t expires = 0;

	if (!text)
		return file_exists(expiry_file());
	return !text_to_number(text, INT64_MAX, &expires) || clock_now() >= (int64_t)expires;
}

/*
 * True for a readiness probe, and for a service that systemd has restarted by itself. Paddock
 * writes the launch file for each start that it asks for, so an old file means a restart.
 */
static bool is_repeated(const char *path)
{
	static const char *const restarted[] = { "paddock-web@", "paddock-worker@",
						 "paddock-store@", "paddock-static@" };
	struct stat file;

	for (size_t i = 0; i < ARRAY_SIZE(restarted); i++)
		if (text_after(path_name(path), restarted[i]))
			return stat(path, &file) == 0 &&
			       clock_now() - file.st_mtime > FIRST_START_S;
	return getenv(LAUNCH_PROBE) != NULL;
}

/* Returns only on failure, with the exit status. */
static int run(const char *path, struct error *err)
{
	const struct log_cap_options options = { .temporary = file_exists(expiry_file()),
						 .repeated = is_repeated(path) };
	scoped(buffer) contents = { 0 };
	scoped(launch) launch = { 0 };

	if (has_expired()) {
		error_fill(err, FAULT_DENIED, "refusing to run: the stack has expired");
		return EXIT_REFUSED;
	}
	if (file_read(path, LAUNCH_FILE_MAX, &contents, err) < 0 ||
	    launch_decode(contents.data, contents.size, &launch, err) < 0)
		return EXIT_REFUSED;

	const char *missing = missing_protection(&launch), *program = launch.argv.items[0];

	if (missing) {
		error_fill(err, FAULT_DENIED, "refusing to run without %s", missing);
		return EXIT_REFUSED;
	}
	if (!await_network()) {
		error_fill(err, FAULT_TRANSIENT, "the stack's network was never set up");
		return EXIT_REFUSED;
	}
	if (chdir(launch.directory) < 0) {
		error_fill_code(err, errno, "cannot enter the working directory '%s'",
				launch.directory);
		return EXIT_REFUSED;
	}
	if (output_redirect(options, err) < 0)
		return EXIT_REFUSED;

	/* execvp() searches the PATH of the present environment. */
	environ = launch.env.items;
	execvp(program, launch.argv.items);

	int code = errno;

	environ = NULL;
	if (code != ENOENT) {
		error_fill_code(err, code, "cannot run '%s'", program);
		return EXIT_CANNOT_RUN;
	}
	if (file_exists(program))
		error_fill(err, FAULT_MISSING, "cannot run '%s': its interpreter is not found",
			   program);
	else
		error_fill(err, FAULT_MISSING, "cannot run '%s': command not found", program);
	return EXIT_NOT_FOUND;
}

int main(int argc, char **argv)
{
	scoped(error) err = { 0 };

	if (argc != 2) {
		fputs("usage: paddock-launch FILE\n", stderr);
		return EXIT_REFUSED;
	}

	int status = run(argv[1], &err);
	owned(char) line = text_one_line(err.text);

	fprintf(stderr, "paddock: %s\n", line);
	return status;
}
