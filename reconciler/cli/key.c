/* paddock key create, list and revoke */
#include "base/clock.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/show/table.h"
#include "spec/fields/name.h"

/* An option with only commas must not count as absent: a viewer would then see every stack. */
static int pass_names(const struct invocation *cli, const char *option, const char *member,
		      json_t *request, struct error *err)
{
	scoped(strings) names = { 0 };

	if (!cli_option(cli, option))
		return 0;
	cli_option_names(cli, option, &names);
	if (names.count == 0)
		return error_set(err, FAULT_USAGE, "--%s needs a name", option);
	json_object_set_new(request, member, json_from_strings(&names));
	return 0;
}

static bool can_do_nothing(const json_t *key)
{
	return !json_get_flag(key, "admin") && !text_equal(json_get_text(key, "role"), "viewer") &&
	       json_array_size(json_object_get(key, "parents")) == 0 &&
	       json_array_size(json_object_get(key, "workflows")) == 0;
}

static int create(const struct invocation *cli, struct error *err)
{
	owned(json) request = json_pack("{so sb}", "name", json_text(cli_operand(cli, 0)), "admin",
					cli_option(cli, "admin") != NULL);
	owned(json) created = NULL;

	cli_pass_option(cli, "role", request);
	cli_pass_option(cli, "expires", request);
	if (pass_names(cli, "parent", "parents", request, err) < 0 ||
	    pass_names(cli, "workflow", "workflows", request, err) < 0 ||
	    client_call(cli, "POST", "/v1/keys", request, &created, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(created);
	else
		puts(json_get_text(created, "key"));
	if (can_do_nothing(created))
		fputs("warning: with neither --parent nor --admin, this key can request nothing\n",
		      stderr);
	return 0;
}

static char *list_cell(const json_t *key, const char *member)
{
	scoped(strings) names = { 0 };

	json_get_strings(key, member, &names);
	return names.count > 0 ? strings_join(&names, ",") : text_copy("-");
}

static const char *expiry_cell(const json_t *key)
{
	int64_t expires = json_get_moment(key, "expires");

	return !expires		      ? "never" :
	       expires <= clock_now() ? "expired" :
					json_get_text(key, "expires");
}

static void print_keys(const json_t *keys)
{
	scoped(table) table = { 0 };

	table_add(&table, "KEY", "CREATED", "ADMIN", "PARENTS", "ROLE", "WORKFLOWS", "EXPIRES");
	json_each (key, keys) {
		owned(char) parents = list_cell(key, "parents");
		owned(char) workflows = list_cell(key, "workflows");
		const char *role = json_get_text(key, "role");

		table_add(&table, json_get_text(key, "name"), json_get_text(key, "created"),
			  json_get_flag(key, "admin") ? "yes" : "no", parents, role ? role : "-",
			  workflows, expiry_cell(key));
	}
	table_print(&table);
}

static int list(const struct invocation *cli, struct error *err)
{
	owned(json) reply = NULL;

	if (client_call(cli, "GET", "/v1/keys", NULL, &reply, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(reply);
	else if (json_array_size(json_object_get(reply, "keys")) == 0)
		puts("no keys");
	else
		print_keys(json_object_get(reply, "keys"));
	return 0;
}

static int revoke_key(const struct invocation *cli, struct error *err)
{
	const char *name = cli_operand(cli, 0);
	owned(char) path = text_format("/v1/keys/%s", name);

	/* The usual message repeats the operand, which may be the secret key by mistake. */
	if (name_check(name, err) < 0) {
		error_set(err, FAULT_MISSING, "that is not the name of a key");
		return error_hint(err, "'paddock key list' shows the names");
	}
	if (client_call(cli, "DELETE", path, NULL, NULL, err) < 0)
		return -1;
	printf("key %s is revoked\n", name);
	return 0;
}

CLI_COMMAND(key_create) = {
	.position = 270,
	.name = "key create",
	.operands = "NAME",
	.min_operands = 1,
	.max_operands = 1,
	.reports = true,
	.summary = "make an API key, and print it once",
	.description =
		"Prints a key for PADDOCK_API_KEY or POST /v1/install; only its hash is kept.\n\n"
		"An agent's key, the default, can request children of its parents and operate those.\n"
		"A developer's also operates the previews of its parents, but never a parent itself.\n"
		"A viewer's reads status and logs: of those previews, or without --parent of all stacks.",
	.example = "paddock key create agent --parent staging",
	.options =
		(const struct cli_option[]){
			{ "parent", 0, "STACK", "allow children of this stack; may be repeated",
			  .repeats = true },
			{ "role", 0, "ROLE", "viewer, agent (the default), developer or admin" },
			{ "admin", 0, NULL,
			  "allow everything, on every stack; short for --role admin" },
			{ "workflow", 0, "NAME", "allow starting this workflow; may be repeated",
			  .repeats = true },
			{ "expires", 0, "TIME", "end it after this long, such as 30d" },
			{ 0 },
		},
	.run = create,
};

CLI_COMMAND(key_list) = {
	.position = 280,
	.name = "key list",
	.reports = true,
	.summary = "list the API keys",
	.description = "Shows each key's name and what it may do.",
	.example = "paddock key list",
	.run = list,
};

CLI_COMMAND(key_revoke) = {
	.position = 290,
	.name = "key revoke",
	.operands = "NAME",
	.min_operands = 1,
	.max_operands = 1,
	.summary = "end an API key and its tokens at once",
	.description =
		"Ends the key, its tokens and the commands that it is running. Its stacks stay\n"
		"until their ttl or 'paddock down', and a new key of that name does not get them.",
	.example = "paddock key revoke agent",
	.run = revoke_key,
};
