/* paddock: the one command that users type. */
#include <signal.h>

#include "cli/commands.h"

int main(int argc, char **argv)
{
	scoped(strings) arguments = { 0 };
	scoped(error) err = { 0 };

	/* If the caller ignores this signal, no subprocess's exit status can be read. */
	signal(SIGCHLD, SIG_DFL);
	if (argc > 0)
		strings_add_array(&arguments, (const char *const *)argv + 1);

	int status = cli_dispatch(&arguments, &err);

	if (fflush(stdout) != 0 && status == 0)
		status = error_errno(&err, "cannot write the output");
	return status >= 0 ? status : error_report(&err);
}
