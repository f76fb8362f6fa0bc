/* paddock describe: what `make install` puts in place for man and the shells. */
#include "base/text.h"
#include "cli/completion.h"
#include "cli/man_page.h"

static const struct {
	const char *name;
	void (*print)(void);
} formats[] = {
	{ "man", man_page_print },
	{ "bash", completion_print_bash },
	{ "zsh", completion_print_zsh },
};

static int run(const struct invocation *cli, struct error *err)
{
	const char *name = cli_operand(cli, 0);

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (text_equal(name, formats[i].name)) {
			formats[i].print();
			return 0;
		}
	}
	error_set(err, FAULT_USAGE, "unknown format '%s'", name);
	return error_hint(err, "usage: paddock describe %s", cli->command->operands);
}

CLI_COMMAND(describe) = {
	.position = 370,
	.name = "describe",
	.operands = "man|bash|zsh",
	.min_operands = 1,
	.max_operands = 1,
	.description = "Prints the man page, or a shell's completions.",
	.example = "source <(paddock describe bash)",
	.run = run,
};
