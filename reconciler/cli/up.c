/* paddock up */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/client/client.h"
#include "cli/startup.h"
#include "secrets/host_file.h"
#include "spec/stack/secrets.h"
#include "spec/yaml/limits.h"

static int read_spec(const char *file, struct buffer *spec, struct error *err)
{
	if (!text_equal(file, "-"))
		return file_read(file, LIMIT_FILE_BYTES, spec, err);
	if (fd_read_all(STDIN_FILENO, LIMIT_FILE_BYTES, spec) == 0)
		return 0;
	if (errno == EFBIG)
		return error_set(err, FAULT_INPUT, "the spec is larger than %d bytes",
				 LIMIT_FILE_BYTES);
	return error_errno(err, "cannot read the spec from standard input");
}

/* No error quotes the option's text, in case it has the value in place of a file. */
static int add_secret(const char *option, json_t *secrets, struct error *err)
{
	const char *sign = strchrnul(option, '=');
	owned(char) name = text_slice(option, (size_t)(sign - option));
	owned(char) what = text_format("the file of secret '%s'", name);
	scoped(buffer) contents = { 0 };
	owned(char) value = NULL;

	if (!*sign || secret_check_name(name, err) < 0)
		return error_set(err, FAULT_USAGE, "--secret takes NAME=FILE, with a valid name");
	if (json_object_get(secrets, name))
		return error_set(err, FAULT_USAGE, "--secret gives '%s' twice", name);

	owned_fd fd = open(sign + 1, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fd_read_all(fd, SECRET_VALUE_MAX, &contents) < 0)
		return error_errno(err, "cannot read %s", what);
	if (text_after(buffer_text(&contents), BYTE_ORDER_MARK))
		buffer_consume(&contents, strlen(BYTE_ORDER_MARK));
	if (secret_value_from(&contents, what, &value, err) < 0)
		return -1;
	if (json_object_set_new(secrets, name, json_string(value)) < 0)
		return error_set(err, FAULT_INPUT, "%s is not UTF-8", what);
	return 0;
}

static int add_secrets(const struct invocation *cli, json_t *request, struct error *err)
{
	scoped(strings) options = { 0 };

	cli_option_values(cli, "secret", &options);
	if (options.count > 0)
		json_object_set_new(request, "secrets", json_object());
	list_each (option, &options)
		if (add_secret(*option, json_object_get(request, "secrets"), err) < 0)
			return -1;
	return 0;
}

static int build_request(const struct invocation *cli, json_t *request, struct error *err)
{
	static const char *const options[] = { "parent", "ttl", "name", "ref" };
	const char *file = cli_operand(cli, 0);
	scoped(buffer) spec = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		cli_pass_option(cli, options[i], request);
	json_object_set_new(request, "wait", json_boolean(!cli_option(cli, "no-wait")));
	if (cli_option(cli, "checkout"))
		json_object_set_new(request, "checkout", json_true());
	if (!file)
		return 0;
	if (read_spec(file, &spec, err) < 0)
		return -1;

	json_t *text = json_stringn(buffer_text(&spec), spec.size);

	if (!text)
		return error_set(err, FAULT_INPUT, "'%s' is not UTF-8", file);
	json_object_set_new(request, "spec", text);
	json_object_set_new(request, "file", json_text(file));
	return 0;
}

static int run(const struct invocation *cli, struct error *err)
{
	owned(json) request = json_object();
	owned(json) reply = NULL;

	if (build_request(cli, request, err) < 0 || add_secrets(cli, request, err) < 0 ||
	    client_call(cli, "POST", "/v1/stacks", request, &reply, err) < 0)
		return -1;
	return startup_show_new(cli, reply, !cli_option(cli, "no-wait"), err);
}

CLI_COMMAND(up) = {
	.position = 120,
	.name = "up",
	.operands = "[FILE]",
	.max_operands = 1,
	.reports = true,
	.summary = "ask for a temporary stack, wait until it is ready, and print its name",
	.description =
		"Requests a stack, described by FILE (- is standard input), the options, or both.\n"
		"It is bounded by its parent's `children` on the main branch, waits its turn if\n"
		"there is no room, and ends with 'paddock down' or its ttl.",
	.example = "stack=$(paddock up --parent staging --ttl 2h)",
	.options =
		(const struct cli_option[]){
			{ "parent", 0, "STACK",
			  "the stack to be a copy of (without FILE: a key's only parent)" },
			{ "ttl", 0, "TIME", "how long it lives (default: as long as it may)" },
			{ "name", 0, "NAME", "its name (default: a new one)" },
			{ "ref", 0, "REV",
			  "take the main repository's sources from this branch or commit" },
			{ "secret", 0, "NAME=FILE",
			  "give it the file's contents as a secret, which never enters Git",
			  .repeats = true },
			{ "checkout", 0, NULL,
			  "give it a clone with history at /repo, to commit in" },
			{ "no-wait", 0, NULL, "return once the request is recorded" },
			{ 0 } },
	.run = run,
};
