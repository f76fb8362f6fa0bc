/* paddock secret set */
#include "base/json_bytes.h"
#include "cli/client/client.h"
#include "cli/secret_input.h"

static void print_result(const json_t *reply)
{
	printf("wrote %s\n", json_get_text(reply, "path"));
	json_each (stack, json_object_get(reply, "refreshed"))
		printf("stack %s has the new value\n", json_string_value(stack));
	if (json_array_size(json_object_get(reply, "used_by")) == 0)
		puts("no stack reads it yet, as a secret of kind host or optional");
}

static int run(const struct invocation *cli, struct error *err)
{
	scoped(buffer) contents = { 0 };
	owned(json) reply = NULL;

	if (secret_input_read(cli, &contents, err) < 0)
		return -1;

	owned(json) request = json_pack("{ss ss sb}", "stack", cli_operand(cli, 0), "name",
					cli_operand(cli, 1), "children",
					cli_option(cli, "children") != NULL);

	json_set_bytes(request, "value", &contents);
	if (client_call(cli, "POST", "/v1/secrets", request, &reply, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(reply);
	else
		print_result(reply);
	return 0;
}

CLI_COMMAND(secret_set) = {
	.position = 231,
	.name = "secret set",
	.operands = "STACK NAME",
	.min_operands = 2,
	.max_operands = SIZE_MAX, /* secret_input_read() refuses more than two */
	.reports = true,
	.summary = "give a host secret its value",
	.description =
		"Writes the standard input to the file of a secret of kind host or optional. If the\n"
		"value is new, the services that use it restart, and a failed stack is tried again.",
	.example = "paddock secret set shop PAYMENTS_KEY < key.txt",
	.options =
		(const struct cli_option[]){
			{ "children", 0, NULL, "set the value that the stack's children get" },
			{ 0 },
		},
	.run = run,
};
