/* paddock schema */
#include "base/text.h"
#include "cli/cli.h"
#include "spec/host/config.h"
#include "spec/workflow/workflow.h"

static const struct {
	const char *name;
	json_t *(*make)(void);
} schemas[] = { { "stack", stack_schema },
		{ "host", config_schema },
		{ "workflow", workflow_schema } };

static int run(const struct invocation *cli, struct error *err)
{
	const char *name = cli_operand(cli, 0);

	for (size_t i = 0; i < ARRAY_SIZE(schemas); i++) {
		if (text_equal(name, schemas[i].name)) {
			owned(json) schema = schemas[i].make();

			cli_print_json(schema);
			return 0;
		}
	}
	error_set(err, FAULT_USAGE, "unknown schema '%s'", name);
	return error_hint(err, "usage: paddock schema %s", cli->command->operands);
}

CLI_COMMAND(schema) = {
	.position = 360,
	.name = "schema",
	.operands = "stack|host|workflow",
	.min_operands = 1,
	.max_operands = 1,
	.summary = "print the JSON Schema of a stack, the host's file or a workflow",
	.description =
		"Prints a JSON Schema for editors, made from the tables that read the file.\n"
		"It covers each key; 'paddock validate' also checks how keys fit together.",
	.example = "paddock schema stack > stack.schema.json",
	.run = run,
};
