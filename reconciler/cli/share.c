/* paddock share */
#include "cli/client/client.h"
#include "cli/show/table.h"

static int list(const struct invocation *cli, const char *stack, struct error *err)
{
	owned(json) reply = NULL;
	scoped(table) table = { 0 };

	if (client_call_stack(cli, "GET", stack, "/shares", NULL, &reply, err) < 0)
		return -1;

	const json_t *shares = json_object_get(reply, "shares");

	table_add(&table, "SHARE", "BY", "CREATED", "EXPIRES");
	json_each (share, shares)
		table_add(&table, json_get_text(share, "id"), json_get_text(share, "actor"),
			  json_get_text(share, "created"), json_get_text(share, "expires"));
	if (cli->json)
		cli_print_json(reply);
	else if (json_array_size(shares) > 0)
		table_print(&table);
	else
		printf("stack %s has no shares\n", stack);
	return 0;
}

static int revoke_share(const struct invocation *cli, const char *stack, const char *id,
			struct error *err)
{
	owned(json) request = json_pack("{so}", "id", json_text(id));
	owned(json) reply = NULL;

	if (client_call_stack(cli, "DELETE", stack, "/shares", request, &reply, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(reply);
	else
		printf("share %s is revoked\n", id);
	return 0;
}

/* Only the link goes to standard output, so that a script can keep it. */
static int create(const struct invocation *cli, const char *stack, struct error *err)
{
	owned(json) request = json_object();
	owned(json) share = NULL;

	cli_pass_option(cli, "ttl", request);
	cli_pass_option(cli, "service", request);
	if (client_call_stack(cli, "POST", stack, "/shares", request, &share, err) < 0)
		return -1;
	if (cli->json) {
		cli_print_json(share);
		return 0;
	}
	fprintf(stderr, "share %s lets whoever has this link into %s until %s\n",
		json_get_text(share, "id"), stack, json_get_text(share, "expires"));
	puts(json_get_text(share, "url"));
	return 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *stack = cli_operand(cli, 0), *revoked = cli_option(cli, "revoke");
	bool creates = cli_option(cli, "ttl") || cli_option(cli, "service");
	bool lists = cli_option(cli, "list");

	if (creates + lists + (revoked != NULL) > 1)
		return error_set(err, FAULT_USAGE, "--list and --revoke each take no other option");
	if (lists)
		return list(cli, stack, err);
	return revoked ? revoke_share(cli, stack, revoked, err) : create(cli, stack, err);
}

CLI_COMMAND(share) = {
	.position = 265,
	.name = "share",
	.operands = "STACK",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "print a link that lets an outsider into a private stack for a while",
	.description =
		"Whoever has the link can open the stack's sites, with no sign-in, until its time is\n"
		"up, it is revoked, the stack ends, or its maker loses the right to make it. It is\n"
		"printed once; only its hash is kept.",
	.example = "paddock share pr-7-shop --ttl 2h",
	.options =
		(const struct cli_option[]){
			{ "ttl", 0, "TIME", "end it after this long: 1d by default, and up to 7d" },
			{ "service", 0, "NAME", "have the link lead to this service" },
			{ "list", 0, NULL, "show the stack's shares instead" },
			{ "revoke", 0, "ID", "end that share instead" },
			{ 0 },
		},
	.run = run,
};
