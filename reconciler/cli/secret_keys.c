/* paddock secret recipient, list, rotate and retire */
#include "cli/client/client.h"
#include "cli/show/table.h"

static int print_recipient(const struct invocation *cli, const char *method, const char *path,
			   struct error *err)
{
	owned(json) reply = NULL;

	if (client_call(cli, method, path, NULL, &reply, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(reply);
	else
		puts(json_get_text(reply, "recipient"));
	return 0;
}

static int recipient(const struct invocation *cli, struct error *err)
{
	return print_recipient(cli, "GET", "/v1/secrets/recipient", err);
}

static int rotate(const struct invocation *cli, struct error *err)
{
	return print_recipient(cli, "POST", "/v1/secrets/rotate", err);
}

static void print_list(const json_t *reply)
{
	const char *current = json_get_text(reply, "recipient");
	scoped(table) table = { 0 };

	printf("current key: %s\n", current ? current : "none yet");
	json_each (old, json_object_get(reply, "old_recipients"))
		printf("old key:     %s\n", json_string_value(old));
	table_add(&table, "STACK", "SECRET", "IN", "KEY");
	json_each (secret, json_object_get(reply, "secrets"))
		table_add(&table, json_get_text(secret, "stack"), json_get_text(secret, "name"),
			  json_get_flag(secret, "children") ? "children.defaults" : "secrets",
			  json_get_text(secret, "key"));
	if (table.count > 1)
		table_print(&table);
	else
		puts("no encrypted secrets");
}

static int list(const struct invocation *cli, struct error *err)
{
	owned(json) reply = NULL;

	if (client_call(cli, "GET", "/v1/secrets", NULL, &reply, err) < 0)
		return -1;
	if (cli->json)
		cli_print_json(reply);
	else
		print_list(reply);
	return 0;
}

static int retire(const struct invocation *cli, struct error *err)
{
	owned(json) request = json_pack("{sb}", "force", cli_option(cli, "force") != NULL);
	owned(json) reply = NULL;

	if (client_call(cli, "POST", "/v1/secrets/retire", request, &reply, err) < 0)
		return -1;

	const json_t *retired = json_object_get(reply, "retired");

	if (cli->json)
		cli_print_json(reply);
	else if (json_array_size(retired) == 0)
		puts("there is no old key");
	else
		json_each (key, retired)
			printf("retired %s\n", json_string_value(key));
	return 0;
}

CLI_COMMAND(secret_recipient) = {
	.position = 232,
	.name = "secret recipient",
	.reports = true,
	.summary = "print the host's public key for secrets",
	.description =
		"Prints the key that 'paddock secret encrypt' takes. The first call makes it.",
	.example = "paddock secret recipient",
	.run = recipient,
};

CLI_COMMAND(secret_list) = {
	.position = 234,
	.name = "secret list",
	.reports = true,
	.summary = "list the encrypted secrets, and the key that each needs",
	.description =
		"Shows the host's keys. For each encrypted secret that is declared or running, it\n"
		"shows whether the current key decrypts it, only an old one, or none.",
	.example = "paddock secret list",
	.run = list,
};

CLI_COMMAND(secret_rotate) = {
	.position = 235,
	.name = "secret rotate",
	.reports = true,
	.summary = "make a new key for secrets",
	.description =
		"Makes a key and prints its public half. Old keys go on decrypting until 'paddock\n"
		"secret retire'. Back up the host afterwards.",
	.example = "paddock secret rotate",
	.run = rotate,
};

CLI_COMMAND(secret_retire) = {
	.position = 237,
	.name = "secret retire",
	.reports = true,
	.summary = "delete the old keys for secrets",
	.description = "Deletes every key but the current one, unless a secret still needs one.",
	.example = "paddock secret retire",
	.options =
		(const struct cli_option[]){
			{ "force", 0, NULL, "delete them even if secrets need them" },
			{ 0 },
		},
	.run = retire,
};
