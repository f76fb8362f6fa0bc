#include "cli/secret_input.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "secrets/host_file.h"
#include "spec/fields/name.h"
#include "spec/stack/secrets.h"

enum {
	TERMINAL_LINE_MAX = 4096, /* Linux drops what is typed beyond this */
	PASTE_WAIT_MS = 50,
};

/* For the signal handler. */
static struct termios usual_settings;

/* This also drops unread input, which the shell would otherwise run. */
static void restore_terminal(void)
{
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual_settings);
}

static void on_signal(int number)
{
	restore_terminal();
	signal(number, SIG_DFL);
	raise(number);
}

static int read_line(struct buffer *contents, struct error *err)
{
	struct pollfd more = { .fd = STDIN_FILENO, .events = POLLIN };
	char line[TERMINAL_LINE_MAX];
	ssize_t size = TEMP_FAILURE_RETRY(read(STDIN_FILENO, line, sizeof(line)));

	if (size < 0)
		return error_errno(err, "cannot read the value");
	if (size == TERMINAL_LINE_MAX || poll(&more, 1, PASTE_WAIT_MS) > 0) {
		error_set(err, FAULT_INPUT, "a terminal takes only a value of one short line");
		return error_hint(err, "redirect the standard input from a file");
	}
	buffer_add(contents, line, (size_t)size);
	return 0;
}

static int read_from_terminal(const char *name, struct buffer *contents, struct error *err)
{
	if (tcgetattr(STDIN_FILENO, &usual_settings) < 0)
		return error_errno(err, "cannot read the terminal's settings");

	struct termios silent = usual_settings;

	silent.c_lflag = (silent.c_lflag & ~(tcflag_t)ECHO) | ICANON;
	signal(SIGINT, on_signal);
	signal(SIGTERM, on_signal);
	if (tcsetattr(STDIN_FILENO, TCSANOW, &silent) < 0)
		return error_errno(err, "cannot hide what is typed");
	fprintf(stderr, "value of %s: ", name);

	int result = read_line(contents, err);

	restore_terminal();
	fputc('\n', stderr);
	return result;
}

int secret_input_read(const struct invocation *cli, struct buffer *contents, struct error *err)
{
	const char *name = cli_operand(cli, 1);

	/* The usual messages would repeat an operand that holds the value by mistake. */
	if (cli->operands.count > 2 || strchr(cli_operand(cli, 0), '=') || strchr(name, '='))
		return error_set(err, FAULT_USAGE,
				 "give only the name; the value comes from the standard input");
	if (name_check(cli_operand(cli, 0), err) < 0 || secret_check_name(name, err) < 0)
		return -1;
	if (isatty(STDIN_FILENO))
		return read_from_terminal(name, contents, err);
	if (fd_read_all(STDIN_FILENO, SECRET_VALUE_MAX, contents) == 0)
		return 0;
	if (errno == EFBIG)
		return error_set(err, FAULT_INPUT, "the value is larger than %d bytes",
				 SECRET_VALUE_MAX);
	return error_errno(err, "cannot read the value");
}
