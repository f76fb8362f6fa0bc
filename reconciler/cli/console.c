/* paddock console */
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/table.h"

static int print_link(const struct invocation *cli, struct error *err)
{
	owned(json) request = json_object();
	owned(json) link = NULL;

	cli_pass_option(cli, "role", request);
	cli_pass_option(cli, "ttl", request);
	if (client_call(cli, "POST", "/v1/sign-in/links", request, &link, err) < 0)
		return -1;
	if (cli->json) {
		cli_print_json(link);
		return 0;
	}
	puts(json_get_text(link, "url"));
	fflush(stdout);
	fprintf(stderr, "this link works once, until %s\n", json_get_text(link, "expires"));
	return 0;
}

static void print_sessions(const json_t *sessions)
{
	scoped(table) table = { 0 };

	table_add(&table, "ACTOR", "ROLE", "SINCE", "EXPIRES");
	json_each (session, sessions)
		table_add(&table, json_get_text(session, "actor"), json_get_text(session, "role"),
			  json_get_text(session, "created"), json_get_text(session, "expires"));
	table_print(&table);
}

static int list(const struct invocation *cli, struct error *err)
{
	owned(json) reply = NULL;

	if (client_call(cli, "GET", "/v1/sessions", NULL, &reply, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(reply);
	else if (json_array_size(json_object_get(reply, "sessions")) == 0)
		puts("nobody is signed in");
	else
		print_sessions(json_object_get(reply, "sessions"));
	return 0;
}

static int revoke_sessions(const struct invocation *cli, const char *whom, struct error *err)
{
	owned(json) request = json_pack("{so}", "actor", json_text(whom));
	owned(json) reply = NULL;

	if (client_call(cli, "DELETE", "/v1/sessions", request, &reply, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(reply);
	else
		printf("%s is signed out everywhere\n", whom);
	return 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	const char *revoked = cli_option(cli, "revoke");
	bool lists = cli_option(cli, "list") != NULL;
	bool shapes_link = cli_option(cli, "role") || cli_option(cli, "ttl");

	if (lists + (revoked != NULL) + shapes_link > 1)
		return error_set(err, FAULT_USAGE, "--list and --revoke take no other option");
	if (revoked)
		return revoke_sessions(cli, revoked, err);
	return lists ? list(cli, err) : print_link(cli, err);
}

CLI_COMMAND(console) = {
	.position = 265,
	.name = "console",
	.reports = true,
	.summary = "print a one-time link that signs in to the console",
	.description =
		"Prints a link that signs one browser in to the console, for 12 hours. It needs\n"
		"'listen' or 'console.url' in the host's file, and no forge.\n\n"
		"With --list or --revoke, it shows or ends the sessions of those who have signed in.",
	.example = "sudo paddock console --role viewer",
	.options =
		(const struct cli_option[]){
			{ "role", 0, "ROLE", "viewer, developer or admin (the default)" },
			{ "ttl", 0, "TIME", "how long the link works, up to 1h (default: 10m)" },
			{ "list", 0, NULL, "list the sessions" },
			{ "revoke", 0, "WHOM",
			  "end the sessions and shares of a login, or of an actor" },
			{ 0 },
		},
	.run = run,
};
