/* paddock token mint */
#include "cli/client/client.h"

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) body = json_pack("{so so}", "ttl", json_text(cli_option(cli, "ttl")), "subject",
				     json_text(cli_option(cli, "subject")));
	owned(json) minted = NULL;

	if (client_call_stack(cli, "POST", cli_operand(cli, 0), "/tokens", body, &minted, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(minted);
	else
		puts(json_get_text(minted, "token"));
	return 0;
}

CLI_COMMAND(token_mint) = {
	.position = 210,
	.name = "token mint",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "print a token signed with a stack's JWT root",
	.description =
		"Prints an HS256 token that only this stack accepts, and that does not outlive it.\n"
		"The audit trail records the token's id, subject and expiry.",
	.example = "paddock token mint shop --ttl 10m --subject tester",
	.options =
		(const struct cli_option[]){
			{ "ttl", 0, "DURATION", "how long it is valid (default: 1h)" },
			{ "subject", 0, "TEXT", "its 'sub' claim (default: who asks)" },
			{ 0 },
		},
	.run = run,
};
