#include "base/notice.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum { BRIEF_MS = 2000 };

struct notice notice_if_slow(const char *text)
{
	pid_t parent = getpid(), printer = fork();

	if (printer != 0)
		return (struct notice){ printer };
	/* The subprocess must not keep a lock, socket or mount of its parent in use. */
	if (close_range(STDERR_FILENO + 1, ~0U, 0) == 0 && chdir("/") == 0 &&
	    prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent) {
		clock_sleep_ms(BRIEF_MS);
		dprintf(STDERR_FILENO, "%s\n", text);
	}
	_exit(0);
}

void notice_release(struct notice *notice)
{
	if (notice->printer <= 0)
		return;
	kill(notice->printer, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(notice->printer, NULL, 0));
}
