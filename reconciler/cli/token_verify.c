/* paddock token verify */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "identity/jwt.h"

static int read_token(struct buffer *input, struct error *err)
{
	if (fd_read_all(STDIN_FILENO, JWT_TOKEN_MAX + strlen("\r\n"), input) < 0)
		return errno == EFBIG ? error_set(err, FAULT_DENIED, "the token is too long") :
					error_errno(err, "cannot read the token");
	if (input->size == 0)
		return error_set(err, FAULT_INPUT, "there is no token on the standard input");
	if (strlen(input->data) != input->size)
		return error_set(err, FAULT_DENIED, "the token is malformed");
	text_trim_end(input->data);
	return 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	scoped(buffer) token = { 0 };
	owned(json) claims = NULL;

	if (read_token(&token, err) < 0)
		return -1;

	owned(json) body = json_pack("{so}", "token", json_text(token.data));

	if (client_call_stack(cli, "POST", cli_operand(cli, 0), "/tokens/verify", body, &claims,
			      err) < 0)
		return -1;
	cli_print_json(claims);
	return 0;
}

CLI_COMMAND(token_verify) = {
	.position = 220,
	.name = "token verify",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "check a token against a stack's JWT root",
	.description =
		"Reads a token from the standard input and prints its claims as JSON. Exits 1 unless\n"
		"the stack's root has signed it with HS256 and it is in force.",
	.example = "paddock token mint shop | paddock token verify shop",
	.run = run,
};
