/* paddock-api ENTRANCE: the HTTP server. Its standard input is a socket to the reconciler. */
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "api/http_server.h"
#include "base/text.h"
#include "worker/privileges.h"
#include "worker/programs.h"

enum {
	/* Enough for the largest body of each of the calls that may be under way. */
	MEMORY_BYTES = 1 << 30,
	LARGE_BLOCK_BYTES = 128 << 10,
};

static int run(int entrance, struct error *err)
{
	const struct confinement confinement = {
		.user = entrance == ENTRANCE_ROOT ? USER_ROOT_API : USER_API,
		.root = "",
		.memory_bytes = MEMORY_BYTES,
	};

	if (entrance < 0)
		return error_set(err, FAULT_USAGE, "this program is started by 'paddock serve'");
	signal(SIGPIPE, SIG_IGN);
	/* With a fixed threshold, the C library returns each large body's memory to the kernel. */
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
	if (privileges_drop(&confinement, err) < 0)
		return -1;
	return http_server_run((enum entrance)entrance, STDIN_FILENO, err);
}

int main(int argc, char **argv)
{
	struct error err = { 0 };

	program_set_name();

	int result = run(argc == 2 ? text_index(argv[1], entrance_names, ENTRANCE_COUNT) : -1,
			 &err);

	if (result < 0)
		error_print(&err, stderr);
	/* Handlers at exit, such as a sanitizer's, need files that an empty root does not have. */
	_exit(result < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}
