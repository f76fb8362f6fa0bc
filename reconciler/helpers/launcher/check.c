#include "helpers/launcher/check.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "helpers/launcher/command.h"

enum { PROBE_PAUSE_MS = 20, LAST_WORDS_MAX = 300 };

/* Takes the text. */
static void fail(struct check *check, char *failure)
{
	check->state = CHECK_FAILED;
	text_move(&check->failure, failure);
}

static void start_command(struct check *check, const struct strings *argv,
			  const struct launch *launch)
{
	owned_fd output = memfd_create("check", MFD_CLOEXEC);
	struct launch same_place = *launch;
	scoped(error) err = { 0 };

	same_place.argv = *argv;

	pid_t command = command_start(&same_place, output, &err);

	if (command < 0) {
		fail(check, text_copy(err.text));
		return;
	}
	check->command = command;
	check->output = fd_take(&output);
}

void check_start(struct check *check, const struct test *test, const struct launch *launch,
		 unsigned port, int64_t timeout_s)
{
	*check = (struct check){ CHECK_RUNNING, .timeout_s = timeout_s,
				 .deadline_ms = clock_monotonic_ms() + timeout_s * 1000 };
	if (test->argv.count > 0)
		start_command(check, &test->argv, launch);
	else if (port)
		check->probe = probe_new(0, port, test->http, timeout_s * 1000);
	else
		check->state = CHECK_PASSED;
}

static char *read_last_line(int output)
{
	char text[LAST_WORDS_MAX + 1] = "";
	off_t size = lseek(output, 0, SEEK_END);

	if (pread(output, text, LAST_WORDS_MAX, MAX(size - LAST_WORDS_MAX, 0)) <= 0)
		return NULL;
	text_trim_end(text);

	const char *newline = strrchr(text, '\n');

	return *text ? text_copy(newline ? newline + 1 : text) : NULL;
}

/* The command leads a process group, which may still have its children in it. */
static void end_command(struct check *check, bool reaped)
{
	kill(-check->command, SIGKILL);
	if (!reaped && kill(check->command, SIGKILL) == 0)
		waitpid(check->command, NULL, 0);
	check->command = 0;
	fd_close(&check->output);
}

static void advance_command(struct check *check)
{
	int status = 0;
	bool ended = waitpid(check->command, &status, WNOHANG) > 0;

	if (!ended && clock_left_ms(check->deadline_ms) > 0)
		return;
	if (!ended)
		fail(check, text_format("the command did not finish in %lld s",
					(long long)check->timeout_s));
	else if (status != 0)
		fail(check,
		     text_format("the command exited with status %d", command_exit_status(status)));
	else
		check->state = CHECK_PASSED;
	if (check->state == CHECK_FAILED)
		check->last_words = read_last_line(check->output);
	end_command(check, ended);
}

static void advance_probe(struct check *check)
{
	scoped(error) err = { 0 };
	bool passed = false;

	if (probe_advance(check->probe, &passed, &err) < 0)
		fail(check, text_copy(err.text));
	else if (passed)
		check->state = CHECK_PASSED;
	else if (probe_has_failed(check->probe))
		fail(check, text_copy(probe_failure(check->probe)));
}

void check_advance(struct check *check)
{
	if (check->state == CHECK_RUNNING)
		(check->probe ? advance_probe : advance_command)(check);
}

int check_wait_ms(const struct check *check)
{
	return check->probe ? PROBE_PAUSE_MS : clock_left_ms(check->deadline_ms);
}

void check_release(struct check *check)
{
	if (check->command)
		end_command(check, false);
	probe_free(check->probe);
	free(check->failure);
	free(check->last_words);
	*check = (struct check){ 0 };
}
