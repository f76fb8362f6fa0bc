#include "cli/exec/confined_tar.h"

#include <fcntl.h>
#include <limits.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "archive/tar_reader.h"
#include "base/file.h"
#include "worker/privileges.h"

/* Unlike Paddock's own users, this one also exists in a container that has few ids. */
enum { USER_NOBODY = 65534 };
enum { MEMORY_MAX = 128 << 20 };

enum record_kind {
	RECORD_ENTRY,	  /* with its path, a NUL, and its target */
	RECORD_CHUNK,	  /* with bytes of a regular file; an empty one ends it */
	RECORD_END,	  /* of the archive */
	RECORD_CUT_SHORT, /* with the error's text */
	RECORD_MALFORMED, /* likewise */
};

struct record_head {
	int64_t kind, mode, modified;
	uint64_t size; /* of the payload that follows */
};

struct confined_tar {
	pid_t parser;
	FILE *records;
	struct record_head head;
	char names[ENTRY_CHUNK_SIZE + 2]; /* of the present entry; both always end in a NUL */
};

/* The parser's side. The archive is its standard input, and the pipe its standard output. */

static void send_record(struct record_head head, const void *payload)
{
	if (fd_write_all(STDOUT_FILENO, &head, sizeof(head)) < 0 ||
	    fd_write_all(STDOUT_FILENO, payload, head.size) < 0)
		_exit(EXIT_FAILURE);
}

static int send_entry(const struct entry_source *source, const struct tar_entry *entry,
		      struct error *err)
{
	char chunk[ENTRY_CHUNK_SIZE];
	/* Names that are cut here are still too long to be used. */
	ssize_t size = snprintf(chunk, sizeof(chunk), "%.*s%c%.*s", PATH_MAX, entry->path, '\0',
				PATH_MAX, entry->target);

	send_record((struct record_head){ RECORD_ENTRY, entry->mode, entry->modified,
					  (size_t)size },
		    chunk);
	while (S_ISREG(entry->mode) && size > 0) {
		size = source->read(source->context, chunk, err);
		if (size < 0)
			return -1;
		send_record((struct record_head){ RECORD_CHUNK, .size = (size_t)size }, chunk);
	}
	return 0;
}

static int parse(struct error *err)
{
	scoped(tar_reader) reader = { STDIN_FILENO };
	const struct entry_source source = tar_reader_source(&reader);
	struct tar_entry entry = { 0 };
	int found = 0;

	while ((found = source.next(source.context, &entry, err)) > 0)
		if (send_entry(&source, &entry, err) < 0)
			return -1;
	return found;
}

static int load_filter(struct error *err)
{
	static const int allowed[] = { SCMP_SYS(read),	SCMP_SYS(write),     SCMP_SYS(brk),
				       SCMP_SYS(mmap),	SCMP_SYS(mremap),    SCMP_SYS(munmap),
				       SCMP_SYS(futex), SCMP_SYS(exit_group) };
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int code = filter ? 0 : -ENOMEM;

	for (size_t i = 0; code == 0 && i < ARRAY_SIZE(allowed); i++)
		code = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
	if (code == 0)
		code = seccomp_load(filter);
	seccomp_release(filter);
	return code < 0 ? error_code(err, code, "cannot filter its system calls") : 0;
}

static int confine(struct error *err)
{
	const struct confinement nobody = { USER_NOBODY, .keeps_network = true };

	if (close_range(STDERR_FILENO, ~0U, 0) < 0)
		return error_errno(err, "cannot close descriptors");
	if (privileges_bound_memory(MEMORY_MAX, err) < 0 ||
	    (geteuid() == 0 && privileges_drop(&nobody, err) < 0))
		return -1;
	return load_filter(err);
}

static _Noreturn void run_parser(int archive, int records)
{
	struct error err = { 0 };

	if (dup2(archive, STDIN_FILENO) < 0 || dup2(records, STDOUT_FILENO) < 0)
		_exit(EXIT_FAILURE);
	if (confine(&err) < 0)
		error_set(&err, FAULT_INPUT, "cannot confine the archive's parser: %s", err.text);
	else if (parse(&err) == 0)
		send_record((struct record_head){ RECORD_END }, NULL);
	if (err.text)
		send_record((struct record_head){ err.kind == FAULT_TRANSIENT ? RECORD_CUT_SHORT :
										RECORD_MALFORMED,
						  .size = strnlen(err.text, PATH_MAX) },
			    err.text);
	_exit(EXIT_SUCCESS);
}

/* The caller's side. */

static int parser_failed(struct error *err)
{
	return error_set(err, FAULT_INPUT, "the archive is malformed: its parser has failed");
}

/* `payload` has room for ENTRY_CHUNK_SIZE bytes. A record of a failure becomes the error. */
static int receive_record(struct confined_tar *tar, char *payload, struct error *err)
{
	struct record_head *head = &tar->head;

	if (fread(head, sizeof(*head), 1, tar->records) != 1 || head->size > ENTRY_CHUNK_SIZE ||
	    fread(payload, 1, head->size, tar->records) != head->size)
		return parser_failed(err);
	if (head->kind != RECORD_CUT_SHORT && head->kind != RECORD_MALFORMED)
		return 0;
	return error_set(err, head->kind == RECORD_CUT_SHORT ? FAULT_TRANSIENT : FAULT_INPUT,
			 "%.*s", (int)head->size, payload);
}

static int next_entry(void *context, struct tar_entry *entry, struct error *err)
{
	struct confined_tar *tar = context;

	if (receive_record(tar, tar->names, err) < 0)
		return -1;
	if (tar->head.kind != RECORD_ENTRY)
		return tar->head.kind == RECORD_END ? 0 : parser_failed(err);
	tar->names[tar->head.size] = tar->names[tar->head.size + 1] = '\0';
	*entry = (struct tar_entry){ tar->names, tar->names + strlen(tar->names) + 1,
				     (mode_t)tar->head.mode, tar->head.modified };
	return 1;
}

static ssize_t read_chunk(void *context, void *chunk, struct error *err)
{
	struct confined_tar *tar = context;

	if (receive_record(tar, chunk, err) < 0)
		return -1;
	return tar->head.kind == RECORD_CHUNK ? (ssize_t)tar->head.size : parser_failed(err);
}

struct entry_source confined_tar_source(struct confined_tar *tar)
{
	return (struct entry_source){ next_entry, read_chunk, tar };
}

int confined_tar_start(int archive, struct confined_tar **out, struct error *err)
{
	owned_fd input = archive;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");

	owned_fd read_end = ends[0];
	owned_fd write_end = ends[1];
	pid_t parser = fork();

	if (parser < 0)
		return error_errno(err, "cannot fork");
	if (parser == 0)
		run_parser(input, write_end);
	*out = xalloc(sizeof(**out));
	(*out)->parser = parser;
	(*out)->records = fdopen(fd_take(&read_end), "r");
	if (!(*out)->records)
		out_of_memory();
	return 0;
}

void confined_tar_free(struct confined_tar *tar)
{
	kill(tar->parser, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(tar->parser, NULL, 0));
	fclose(tar->records);
	free(tar);
}
