#include "model/exec_command.h"

#include "base/json_bytes.h"
#include "base/json_members.h"
#include "model/exec_limits.h"
#include "spec/stack/env.h"

static int read_argv(const json_t *json, struct strings *argv, struct error *err)
{
	if (json_allow_strings(json, "argv", argv, err) < 0)
		return -1;
	if (argv->count == 0 || !*argv->items[0])
		return error_set(err, FAULT_USAGE,
				 "the request needs 'argv', with a program first");
	return 0;
}

static int read_env(const json_t *json, struct pairs *env, struct error *err)
{
	const json_t *given = json_object_get(json, "env");

	json_get_pairs(json, "env", env);
	if (json_is_given(json, "env") &&
	    (!json_is_object(given) || json_object_size(given) != env->count))
		return error_set(err, FAULT_USAGE,
				 "the request needs 'env' as an object of strings");
	list_each (variable, env) {
		if (env_check_name(variable->key, err) == 0)
			continue;
		err->kind = FAULT_USAGE;
		return -1;
	}
	return 0;
}

int exec_command_from_json(const json_t *json, struct exec_command *command, struct error *err)
{
	if (json_allow_flag(json, "root", &command->root, err) < 0 ||
	    read_argv(json, &command->argv, err) < 0 ||
	    json_allow_text(json, "service", &command->service, err) < 0 ||
	    json_allow_text(json, "cwd", &command->cwd, err) < 0)
		return -1;
	return read_env(json, &command->env, err);
}

int exec_command_read_input(const json_t *json, struct buffer *input, struct error *err)
{
	if (json_get_bytes(json, "stdin", input, err) < 0)
		return -1;
	if (input->size > EXEC_INPUT_MAX)
		return error_set(err, FAULT_USAGE, "'stdin' is larger than %d bytes",
				 EXEC_INPUT_MAX);
	return 0;
}

json_t *exec_command_to_json(const struct exec_command *command)
{
	return json_pack("{so so* so* so* so*}", "argv", json_from_strings(&command->argv),
			 "service", command->service ? json_text(command->service) : NULL, "root",
			 command->root ? json_true() : NULL, "cwd",
			 command->cwd ? json_text(command->cwd) : NULL, "env",
			 command->env.count > 0 ? json_from_pairs(&command->env) : NULL);
}

void exec_command_release(struct exec_command *command)
{
	strings_release(&command->argv);
	pairs_release(&command->env);
}
