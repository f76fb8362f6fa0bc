/* paddock audit key */
#include "audit/signer.h"
#include "cli/client/client.h"
#include "ledger/settings.h"

static int read_locally(const struct invocation *cli, json_t **signer, struct error *err)
{
	scoped(settings) settings = { 0 };

	if (settings_load(cli->data_dir, &settings, err) < 0)
		return -1;
	if (settings.host)
		return signer_describe(cli->data_dir, settings.host, signer, err);
	error_set(err, FAULT_MISSING, "there is no audit key in '%s' yet", cli->data_dir);
	return error_hint(err, "'paddock serve' makes it at its first start");
}

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) signer = NULL;

	if ((client_is_root(cli) ?
		     read_locally(cli, &signer, err) :
		     client_call(cli, "GET", "/v1/audit/key", NULL, &signer, err)) < 0)
		return -1;
	if (cli->json)
		cli_print_json(signer);
	else
		puts(json_get_text(signer, "allowed_signer"));
	return 0;
}

CLI_COMMAND(audit_key) = {
	.position = 260,
	.name = "audit key",
	.reports = true,
	.summary = "print the public key that signs the audit trail",
	.description = "Prints one line for Git's gpg.ssh.allowedSignersFile. With it, stock git\n"
		       "verifies this host's audit commits in any clone of the repository.",
	.example = "paddock audit key >> allowed_signers",
	.run = run,
};
