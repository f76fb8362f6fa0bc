/* paddock secret encrypt */
#include "cli/secret_input.h"
#include "secrets/encrypted.h"
#include "secrets/host_file.h"
#include "spec/stack/secret_line.h"

static int read_recipients(const struct invocation *cli, struct strings *recipients,
			   struct error *err)
{
	cli_option_names(cli, "recipient", recipients);
	if (recipients->count > SECRET_LINE_RECIPIENTS_MAX)
		return error_set(err, FAULT_USAGE, "a secret has at most %d recipients",
				 SECRET_LINE_RECIPIENTS_MAX);

	bool valid = recipients->count > 0;

	list_each (recipient, recipients)
		valid = valid && recipient_is_valid(*recipient);
	if (valid)
		return 0;
	/* It is not quoted back, since it may be a private key by mistake. */
	error_set(err, FAULT_USAGE, "--recipient must give a host's public key, as age1...");
	return error_hint(err, "'paddock secret recipient' prints it on that host");
}

static int run(const struct invocation *cli, struct error *err)
{
	const struct binding binding = { cli_operand(cli, 0), cli_operand(cli, 1),
					 cli_option(cli, "children") != NULL };
	scoped(strings) recipients = { 0 };
	scoped(buffer) contents = { 0 };
	owned(char) value = NULL;
	owned(char) line = NULL;

	if (read_recipients(cli, &recipients, err) < 0 ||
	    secret_input_read(cli, &contents, err) < 0 ||
	    secret_value_from(&contents, "the value", &value, err) < 0)
		return -1;
	if (!*value)
		return error_set(err, FAULT_INPUT, "the value is empty");
	if (encrypted_make(&binding, &recipients, value, &line, err) < 0)
		return -1;
	puts(line);
	return 0;
}

CLI_COMMAND(secret_encrypt) = {
	.position = 233,
	.name = "secret encrypt",
	.operands = "STACK NAME",
	.min_operands = 2,
	.max_operands = SIZE_MAX, /* secret_input_read() refuses more than two */
	.summary = "encrypt a value, to keep it in Git",
	.description =
		"Turns the standard input into the line for `secrets: {NAME: {age: LINE}}`. It\n"
		"decrypts only for that stack and name. Needs age, but no root and no reconciler.",
	.example = "paddock secret encrypt shop PAYMENTS_KEY --recipient \"$KEY\" < key.txt",
	.options =
		(const struct cli_option[]){
			{ "recipient", 0, "KEY", "a host's public key; may be repeated",
			  .repeats = true },
			{ "children", 0, NULL, "let the stack's children have the value too" },
			{ 0 },
		},
	.run = run,
};
