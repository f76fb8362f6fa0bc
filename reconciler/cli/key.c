/* paddock key create, list and revoke */
#include "base/text.h"
#include "cli/client.h"
#include "cli/table.h"
#include "spec/fields/name.h"

static int create(const struct invocation *cli, struct error *err)
{
	scoped(strings) parents = { 0 };
	owned(json) created = NULL;

	if (cli_option(cli, "parent"))
		strings_split(&parents, cli_option(cli, "parent"), ",");

	owned(json) request = json_pack("{so sb so}", "name", json_text(cli_operand(cli, 0)),
					"admin", cli_option(cli, "admin") != NULL, "parents",
					json_from_strings(&parents));

	if (client_call(cli, "POST", "/v1/keys", request, &created, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(created);
	else
		puts(json_get_text(created, "key"));
	if (parents.count == 0 && !cli_option(cli, "admin"))
		fputs("warning: with neither --parent nor --admin, this key can request nothing\n",
		      stderr);
	return 0;
}

static void print_keys(const json_t *keys)
{
	scoped(table) table = { 0 };

	table_add(&table, "KEY", "CREATED", "ADMIN", "PARENTS");
	json_each (key, keys) {
		scoped(strings) parents = { 0 };

		json_get_strings(key, "parents", &parents);

		owned(char) joined = strings_join(&parents, ",");

		table_add(&table, json_get_text(key, "name"), json_get_text(key, "created"),
			  json_get_flag(key, "admin") ? "yes" : "no", *joined ? joined : "-");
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
		"Prints a key for PADDOCK_API_KEY or POST /v1/install; only its hash is kept. It\n"
		"can request children of its parents and operate those, and nothing else.",
	.example = "paddock key create agent --parent staging",
	.options =
		(const struct cli_option[]){
			{ "parent", 0, "STACK", "allow children of this stack; may be repeated",
			  .repeats = true },
			{ "admin", 0, NULL, "allow everything, on every stack" },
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
