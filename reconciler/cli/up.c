/* paddock up */
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/startup.h"
#include "spec/yaml/limits.h"

static int read_spec(const char *file, struct buffer *spec, struct error *err)
{
	if (!text_equal(file, "-"))
		return file_read(file, LIMIT_FILE_BYTES, spec, err);
	if (fd_read_all(STDIN_FILENO, LIMIT_FILE_BYTES, spec) == 0)
		return 0;
	if (errno == EFBIG)
		return error_set(err, FAULT_INPUT, "the spec is larger than %d bytes",
				 LIMIT_FILE_BYTES);
	return error_errno(err, "cannot read the spec from standard input");
}

static int build_request(const struct invocation *cli, json_t *request, struct error *err)
{
	static const char *const options[] = { "parent", "ttl", "name", "ref" };
	const char *file = cli_operand(cli, 0);
	scoped(buffer) spec = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		cli_pass_option(cli, options[i], request);
	json_object_set_new(request, "wait", json_boolean(!cli_option(cli, "no-wait")));
	if (cli_option(cli, "checkout"))
		json_object_set_new(request, "checkout", json_true());
	if (!file && !cli_option(cli, "parent"))
		return error_set(err, FAULT_USAGE, "name a file, or a parent with --parent");
	if (!file)
		return 0;
	if (read_spec(file, &spec, err) < 0)
		return -1;

	json_t *text = json_stringn(buffer_text(&spec), spec.size);

	if (!text)
		return error_set(err, FAULT_INPUT, "'%s' is not UTF-8", file);
	json_object_set_new(request, "spec", text);
	json_object_set_new(request, "file", json_text(file));
	return 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) request = json_object();
	owned(json) reply = NULL;

	if (build_request(cli, request, err) < 0 ||
	    client_call(cli, "POST", "/v1/stacks", request, &reply, err) < 0)
		return -1;
	return startup_show_new(cli, reply, !cli_option(cli, "no-wait"), err);
}

CLI_COMMAND(up) = {
	.position = 120,
	.name = "up",
	.operands = "[FILE]",
	.max_operands = 1,
	.reports = true,
	.summary = "ask for a temporary stack, wait until it is ready, and print its name",
	.description =
		"Requests a stack, described by FILE (- is standard input), the options, or both.\n"
		"It is bounded by its parent's `children` on the main branch, waits its turn if\n"
		"there is no room, and ends with 'paddock down' or its ttl.",
	.example = "stack=$(paddock up --parent staging --ttl 2h)",
	.options =
		(const struct cli_option[]){
			{ "parent", 0, "STACK", "the stack to be a copy of" },
			{ "ttl", 0, "TIME", "how long it lives (default: as long as it may)" },
			{ "name", 0, "NAME", "its name (default: a new one)" },
			{ "ref", 0, "REV",
			  "take the main repository's sources from this branch or commit" },
			{ "checkout", 0, NULL,
			  "give it a clone with history at /repo, to commit in" },
			{ "no-wait", 0, NULL, "return once the request is recorded" },
			{ 0 } },
	.run = run,
};
