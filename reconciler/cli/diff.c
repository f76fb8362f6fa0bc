/* paddock diff */
#include "base/json_bytes.h"
#include "cli/client/client.h"
#include "cli/show/show.h"
#include "node/inspect/patch.h"

static int make_locally(const struct invocation *cli, struct buffer *patch, struct error *err)
{
	owned(record) record = NULL;

	if (client_record(cli, cli_operand(cli, 0), &record, err) < 0)
		return -1;
	return patch_make(cli->data_dir, record, PATCH_MAX, patch, err);
}

static int fetch_patch(const struct invocation *cli, struct buffer *patch, struct error *err)
{
	owned(json) reply = NULL;

	if (client_call_stack(cli, "GET", cli_operand(cli, 0), "/diff", NULL, &reply, err) < 0)
		return -1;
	return json_get_bytes(reply, "patch", patch, err);
}

static int run(const struct invocation *cli, struct error *err)
{
	scoped(buffer) patch = { 0 };

	if ((client_is_root(cli) ? make_locally : fetch_patch)(cli, &patch, err) < 0)
		return -1;
	show_patch_bytes(&patch);
	return 0;
}

CLI_COMMAND(diff) = {
	.position = 140,
	.name = "diff",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.summary = "print what has changed in a stack's /src, as a patch",
	.description =
		"Compares each of the stack's sources with the commit that it came from, leaving\n"
		"out what .gitignore does. The paths are from the top of the source's repository.\n"
		"If the stack uses several, a line that starts with # names that of each part.",
	.example = "paddock diff staging-3fa9c1 | git apply",
	.run = run,
};
