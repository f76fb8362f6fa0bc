/* paddock cp */
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "archive/pack.h"
#include "archive/unpack.h"
#include "base/file_kind.h"
#include "base/json_bytes.h"
#include "base/text.h"
#include "cli/exec/archive_stream.h"
#include "cli/exec/confined_tar.h"

struct operand {
	char *stack; /* NULL for a path on this machine */
	const char *path;
};

static void operand_release(struct operand *operand)
{
	free(operand->stack);
}

/* As for scp, a colon names a stack only if no slash comes before it. */
static struct operand read_operand(const char *text)
{
	size_t length = strcspn(text, ":/");

	if (text[length] != ':' || length == 0 || *text == '.')
		return (struct operand){ .path = text };
	return (struct operand){ text_slice(text, length),
				 text[length + 1] ? text + length + 1 : "." };
}

static void set_path(json_t *body, const char *key, const char *path)
{
	json_set_bytes(body, key, &(struct buffer){ (char *)path, strlen(path) });
}

static json_t *make_body(const struct invocation *cli, const char *direction, const char *path)
{
	json_t *body = json_pack("{ss sb}", "direction", direction, "root",
				 cli_option(cli, "root") != NULL);

	set_path(body, "path", path);
	cli_pass_option(cli, "service", body);
	return body;
}

/* `result` and `err` are those of this side. If the other side stopped first, it knows why. */
static int finish(struct archive_stream *stream, int result, struct strings *warnings,
		  struct error *err)
{
	if (result < 0 && err->kind != FAULT_TRANSIENT)
		return -1;
	if (archive_stream_finish(stream, warnings, err) < 0 || result < 0)
		return -1;
	list_each (warning, warnings) {
		owned(char) line = text_one_line(*warning);

		fprintf(stderr, "warning: %s\n", line);
	}
	return 0;
}

static int copy_in(const struct invocation *cli, const char *source, const struct operand *to,
		   struct error *err)
{
	owned(json) body = make_body(cli, "in", to->path);
	owned(char) name = pack_top_name(source);
	scoped(archive_stream) stream = { 0 };
	scoped(packed) packed = { 0 };
	struct stat status;

	if (lstat(source, &status) < 0)
		return file_refuse(err, "read", source);
	set_path(body, "name", name);
	if (archive_stream_start(cli, to->stack, body, &stream, err) < 0)
		return -1;
	return finish(&stream, pack(source, stream.archive, &packed, err), &packed.warnings, err);
}

/* An earlier copy from a stack may have made the link, to have this one written somewhere else. */
static int refuse_link(const char *destination, struct error *err)
{
	struct stat status;

	if (lstat(destination, &status) < 0 || !S_ISLNK(status.st_mode))
		return 0;
	error_set(err, FAULT_INPUT, "'%s' is a symbolic link", destination);
	return error_hint(err,
			  "remove it, or add a '/' to copy into the directory that it leads to");
}

static int copy_out(const struct invocation *cli, const struct operand *from,
		    const char *destination, struct error *err)
{
	owned(json) body = make_body(cli, "out", from->path);
	owned(char) name = pack_top_name(from->path);
	const struct unpack_options options = { destination, name, file_umask() };
	scoped(archive_stream) stream = { 0 };
	owned(confined_tar) tar = NULL;
	scoped(strings) warnings = { 0 };
	struct copy_totals totals = { 0 };

	if (refuse_link(destination, err) < 0 ||
	    archive_stream_start(cli, from->stack, body, &stream, err) < 0 ||
	    confined_tar_start(fd_take(&stream.archive), &tar, err) < 0)
		return -1;

	const struct entry_source source = confined_tar_source(tar);

	return finish(&stream, unpack(&source, &options, &totals, err), &warnings, err);
}

static int run(const struct invocation *cli, struct error *err)
{
	scoped(operand) from = read_operand(cli_operand(cli, 0));
	scoped(operand) to = read_operand(cli_operand(cli, 1));

	if (!from.stack == !to.stack) {
		error_set(err, FAULT_USAGE, "exactly one of SRC and DST must be STACK:PATH");
		return from.stack ?
			       error_hint(err, "start a local path that has a colon with './'") :
			       -1;
	}

	const char *local = from.stack ? to.path : from.path;

	if (!*local || text_equal(local, "-"))
		return error_set(err, FAULT_USAGE, "'%s' is not the path of a file or a directory",
				 local);
	signal(SIGPIPE, SIG_IGN);
	if ((from.stack ? copy_out(cli, &from, local, err) : copy_in(cli, local, &to, err)) == 0)
		return 0;
	return error_wrap(err, "the copy %s '%s' failed", from.stack ? "from" : "to",
			  from.stack ? from.stack : to.stack);
}

CLI_COMMAND(cp) = {
	.position = 94,
	.name = "cp",
	.operands = "SRC DST",
	.min_operands = 2,
	.max_operands = 2,
	.summary = "copy files into or out of a stack",
	.description =
		"Copies a file or a directory. One of SRC and DST is STACK:PATH, where a relative PATH\n"
		"counts from where 'exec' runs. If DST is a directory, the copy is made in it. A SRC\n"
		"that ends in '/.' stands for what the directory holds. Modes, times and symbolic\n"
		"links are kept, and a file replaces another only once it is whole.",
	.example = "paddock cp shop-pr-12:/state/uploads .",
	.options =
		(const struct cli_option[]){
			{ "service", 's', "SERVICE", "see the files as this service does" },
			{ "root", 0, NULL, "act as root inside the stack, where that is allowed" },
			{ 0 },
		},
	.run = run,
};
