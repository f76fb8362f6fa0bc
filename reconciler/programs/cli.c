/* paddock: the one command that users type. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cli/commands.h"

/*
 * A socket would otherwise get the number of a closed stream, and be taken for it. What fills the
 * place is open the other way, so using the stream still fails.
 */
static void fill_closed_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0)
			open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv)
{
	scoped(strings) arguments = { 0 };
	scoped(error) err = { 0 };

	fill_closed_streams();
	/* If the caller ignores this signal, no subprocess's exit status can be read. */
	signal(SIGCHLD, SIG_DFL);
	if (argc > 0)
		strings_add_array(&arguments, (const char *const *)argv + 1);

	int status = cli_dispatch(&arguments, &err);

	if (fflush(stdout) != 0 && status == 0)
		status = error_errno(&err, "cannot write the output");
	return status >= 0 ? status : error_report(&err);
}
