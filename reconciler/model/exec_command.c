#include "model/exec_command.h"

#include "base/json_bytes.h"
#include "model/exec_limits.h"
#include "spec/stack/env.h"

static bool is_given(const json_t *json, const char *key)
{
	const json_t *value = json_object_get(json, key);

	return value && !json_is_null(value);
}

static int read_argv(const json_t *json, struct strings *argv, struct error *err)
{
	const json_t *given = json_object_get(json, "argv");

	json_get_strings(json, "argv", argv);
	if (is_given(json, "argv") &&
	    (!json_is_array(given) || json_array_size(given) != argv->count))
		return error_set(err, FAULT_USAGE, "the request needs 'argv' as a list of strings");
	if (argv->count == 0 || !*argv->items[0])
		return error_set(err, FAULT_USAGE,
				 "the request needs 'argv', with a program first");
	return 0;
}

static int read_env(const json_t *json, struct pairs *env, struct error *err)
{
	const json_t *given = json_object_get(json, "env");

	json_get_pairs(json, "env", env);
	if (is_given(json, "env") &&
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

static int read_text(const json_t *json, const char *key, const char **text, struct error *err)
{
	*text = json_get_text(json, key);
	if (*text || !is_given(json, key))
		return 0;
	return error_set(err, FAULT_USAGE, "the request needs '%s', as a string", key);
}

int exec_command_from_json(const json_t *json, struct exec_command *command, struct error *err)
{
	if (is_given(json, "root") && !json_is_boolean(json_object_get(json, "root")))
		return error_set(err, FAULT_USAGE, "'root' takes true or false");
	command->root = json_get_flag(json, "root");
	if (read_argv(json, &command->argv, err) < 0 ||
	    read_text(json, "service", &command->service, err) < 0 ||
	    read_text(json, "cwd", &command->cwd, err) < 0)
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
