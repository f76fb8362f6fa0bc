#include "worker/programs.h"

#include <assert.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define PREFIX "paddock-"

static const char *const names[] = { "reconciler", "node", "reader", "forge", "api" };
/* For each program that is open, its descriptor as a path in /proc. */
static char *opened[ARRAY_SIZE(names)], *opened_cli;

char *programs_directory(struct error *err)
{
	/*
	 * As seen by build/paddock, by bin/paddock, by a unit test, and from the directory itself.
	 */
	static const char *const places[] = { "/libexec", "/../libexec/paddock", "/../libexec",
					      "" };
	char program[PATH_MAX] = "";

	/* The link still tells the directory after an upgrade has replaced the program. */
	if (readlink("/proc/self/exe", program, sizeof(program) - 1) < 0) {
		error_errno(err, "cannot find the running program");
		return NULL;
	}

	owned(char) directory = path_parent(program);

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		owned(char) place = text_format("%s%s", directory, places[i]);
		owned(char) units = text_format("%s/units", place);

		if (file_exists(units))
			return take(place);
	}
	error_set(err, FAULT_INPUT, "the helper programs and units are not in '%s/libexec'",
		  directory);
	error_hint(err, "run 'make', and keep 'libexec' beside the program");
	return NULL;
}

bool programs_include(const char *file_name)
{
	const char *name = text_after(file_name, PREFIX);

	return name && text_index(name, names, ARRAY_SIZE(names)) >= 0;
}

static int open_file(const char *path, char **slot, struct error *err)
{
	int fd = open(path, O_PATH | O_CLOEXEC);

	if (fd < 0) {
		error_errno(err, "cannot open the program '%s'", path);
		return error_hint(err, "run 'make', and keep 'libexec' beside the program");
	}
	*slot = text_format("/proc/self/fd/%d", fd);
	return 0;
}

static int open_program(size_t index, struct error *err)
{
	owned(char) directory = opened[index] ? NULL : programs_directory(err);

	if (!directory)
		return opened[index] ? 0 : -1;

	owned(char) path = text_format("%s/" PREFIX "%s", directory, names[index]);

	return open_file(path, &opened[index], err);
}

const char *program_cli_path(struct error *err)
{
	owned(char) directory = opened_cli ? NULL : programs_directory(err);

	if (!directory)
		return opened_cli;

	bool installed = text_ends_with(directory, "/libexec/paddock");
	owned(char) path = text_format("%s/%s", directory,
				       installed ? "../../bin/paddock" : "../paddock");

	return open_file(path, &opened_cli, err) == 0 ? opened_cli : NULL;
}

void programs_open(void)
{
	scoped(error) ignored = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		open_program(i, &ignored);
	program_cli_path(&ignored);
}

/* The variables are removed before exec, because the kernel keeps a copy of those that it got. */
void program_reduce_environment(struct process *process, bool uses_network)
{
	static const char *const for_all[] = { "PATH", "TZ", "LD_LIBRARY_PATH", "OPENSSL_CONF",
					       "GNUTLS_SYSTEM_PRIORITY_FILE", "GODEBUG",
					       /* Tests, and the sanitized build. */
					       "PADDOCK_FAILPOINTS", "ASAN_OPTIONS", "LSAN_OPTIONS",
					       "UBSAN_OPTIONS" };
	/* The URL of a proxy may hold a password. */
	static const char *const for_network[] = { "http_proxy",  "HTTP_PROXY",	 "https_proxy",
						   "HTTPS_PROXY", "all_proxy",	 "ALL_PROXY",
						   "no_proxy",	  "NO_PROXY",	 "RES_OPTIONS",
						   "LOCALDOMAIN", "HOSTALIASES", "SSL_CERT_FILE",
						   "SSL_CERT_DIR" };

	for (char **variable = environ; *variable; variable++) {
		owned(char) name = text_slice(*variable, strcspn(*variable, "="));
		bool kept = text_index(name, for_all, ARRAY_SIZE(for_all)) >= 0 ||
			    (uses_network &&
			     text_index(name, for_network, ARRAY_SIZE(for_network)) >= 0);

		if (*name && !kept)
			pairs_set(&process->env, name, NULL);
	}
}

int program_command(const char *name, struct process *process, struct error *err)
{
	int index = text_index(name, names, ARRAY_SIZE(names));

	assert(index >= 0 && process->argv.count == 0);
	if (open_program((size_t)index, err) < 0)
		return -1;
	process->program = opened[index];
	strings_addf(&process->argv, PREFIX "%s", name);
	if (!text_equal(name, "reconciler") && !text_equal(name, "node"))
		program_reduce_environment(process, text_equal(name, "forge"));
	return 0;
}

void program_set_name(void)
{
	prctl(PR_SET_NAME, program_invocation_short_name);
}

void program_set_title(const char *words)
{
	/* The kernel lays the arguments out one after another, and `ps` reads that very memory. */
	char *argument = program_invocation_name + strlen(program_invocation_name) + 1;
	size_t room = strlen(argument);

	memset(argument, 0, room);
	for (size_t i = 0; i < room && words[i]; i++)
		if (words[i] != ' ')
			argument[i] = words[i];
}
