/* paddock webhook sign */
#include "cli/cli.h"
#include "identity/hmac.h"

static int run(const struct invocation *cli, struct error *err)
{
	scoped(buffer) secret = { 0 };
	owned(hmac) hmac = NULL;
	char piece[BUFSIZ];

	if (hmac_read_secret(cli_operand(cli, 0), &secret, err) < 0 ||
	    hmac_new(&secret, &hmac, err) < 0)
		return -1;
	while (!feof(stdin) && !ferror(stdin))
		hmac_add(hmac, piece, fread(piece, 1, sizeof(piece), stdin));
	if (ferror(stdin))
		return error_errno(err, "cannot read the body");

	owned(char) signature = hmac_sign(hmac);

	puts(signature);
	return 0;
}

CLI_COMMAND(webhook_sign) = {
	.position = 350,
	.name = "webhook sign",
	.operands = "SECRET_FILE",
	.min_operands = 1,
	.max_operands = 1,
	.summary = "sign the body of a webhook",
	.description = "Reads a body from the standard input and prints its X-Hub-Signature-256.\n"
		       "It needs neither root nor a reconciler.",
	.example = "printf '{}' | paddock webhook sign /etc/paddock/webhook.secret",
	.run = run,
};
