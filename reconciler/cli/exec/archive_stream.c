#include "cli/exec/archive_stream.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/exec/command_stream.h"

enum { MESSAGES_MAX = 1 << 20 };

struct pipe_ends {
	int read, write;
};

static int pipe_ends_open(struct pipe_ends *ends)
{
	int fds[2];

	if (pipe2(fds, O_CLOEXEC) < 0)
		return -1;
	*ends = (struct pipe_ends){ fds[0], fds[1] };
	return 0;
}

static void pipe_ends_release(struct pipe_ends *ends)
{
	fd_close(&ends->read);
	fd_close(&ends->write);
}

static bool is_inward(const json_t *body)
{
	return text_equal(json_get_text(body, "direction"), "in");
}

/* Whatever the stack prints must not reach the terminal, so no standard stream stays as it was. */
static int redirect(const json_t *body, const struct pipe_ends *archive, int errors)
{
	owned_fd nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (dup2(is_inward(body) ? archive->read : nothing, STDIN_FILENO) < 0 ||
	    dup2(is_inward(body) ? nothing : archive->write, STDOUT_FILENO) < 0)
		return -1;
	return dup2(errors, STDERR_FILENO);
}

static _Noreturn void carry(const struct invocation *cli, const char *stack, const json_t *body,
			    int outcome)
{
	const struct command_stream_options options = { .no_input = !is_inward(body) };
	struct error err = { 0 };
	json_t *ended = NULL;

	if (command_stream_call(cli, stack, "/files/archive", body, &options, &ended, &err) < 0)
		ended = json_pack("{so so}", "error", json_text(err.text), "hint",
				  json_text(err.hint));
	_exit(json_dumpfd(ended, outcome, 0) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}

int archive_stream_start(const struct invocation *cli, const char *stack, const json_t *body,
			 struct archive_stream *stream, struct error *err)
{
	scoped(pipe_ends) archive = { -1, -1 };
	scoped(pipe_ends) errors = { -1, -1 };
	owned_fd outcome = memfd_create("outcome", MFD_CLOEXEC);

	if (outcome < 0 || pipe_ends_open(&archive) < 0 || pipe_ends_open(&errors) < 0)
		return error_errno(err, "cannot make pipes for the copy");

	const pid_t parent = getpid(), carrier = fork();

	if (carrier < 0)
		return error_errno(err, "cannot fork");
	if (carrier == 0) {
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent ||
		    redirect(body, &archive, errors.write) < 0)
			_exit(EXIT_FAILURE);
		pipe_ends_release(&archive);
		pipe_ends_release(&errors);
		carry(cli, stack, body, outcome);
	}
	*stream = (struct archive_stream){
		carrier, fd_take(is_inward(body) ? &archive.write : &archive.read),
		fd_take(&errors.read), fd_take(&outcome)
	};
	return 0;
}

static json_t *read_outcome(int file)
{
	return lseek(file, 0, SEEK_SET) < 0 ? NULL : json_loadfd(file, 0, NULL);
}

int archive_stream_finish(struct archive_stream *stream, struct strings *warnings,
			  struct error *err)
{
	scoped(buffer) errors = { 0 };
	scoped(strings) lines = { 0 };

	fd_close(&stream->archive);
	/* This returns when the carrier exits. */
	if (fd_read_all(stream->errors, MESSAGES_MAX, &errors) < 0)
		return error_errno(err, "cannot read the stack's messages");

	owned(json) ended = read_outcome(stream->outcome);
	const char *failure = json_get_text(ended, "error"), *hint = json_get_text(ended, "hint");

	if (!ended)
		return error_set(err, FAULT_TRANSIENT,
				 "the process that carried the copy was killed");
	if (failure) {
		error_set(err, FAULT_INPUT, "%s", failure);
		return hint ? error_hint(err, "%s", hint) : -1;
	}
	/* The first line has the totals. */
	strings_split(&lines, buffer_text(&errors), "\n");
	for (size_t i = 1; i < lines.count; i++)
		strings_add(warnings, lines.items[i]);
	return 0;
}

void archive_stream_release(struct archive_stream *stream)
{
	if (!stream->carrier)
		return;
	kill(stream->carrier, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(stream->carrier, NULL, 0));
	fd_close(&stream->archive);
	fd_close(&stream->errors);
	fd_close(&stream->outcome);
}
