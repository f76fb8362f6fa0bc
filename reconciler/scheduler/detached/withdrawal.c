#include "scheduler/detached/withdrawal.h"

#include "base/text.h"
#include "plan/allowance.h"

const struct record *withdrawal_find_record(const struct command_parts *parts,
					    const struct detached_command *command)
{
	const struct record *record = ledger_record(parts->ledger,
						    detached_command_text(command, "stack"));

	return record && record_is_live(record) &&
			       text_equal(record->incarnation,
					  detached_command_text(command, "incarnation")) ?
		       record :
		       NULL;
}

/* NULL if root started it, or if the key is no longer valid. */
static const struct api_key *find_key(const struct command_parts *parts,
				      const struct detached_command *command)
{
	const char *id = detached_command_text(command, "key");
	const struct api_key *key = NULL;
	scoped(error) ignored = { 0 };

	return id && keyring_by_id(parts->keyring, id, &key, &ignored) == 0 ? key : NULL;
}

/* A spec that cannot be read withdraws nothing. */
static bool has_lost_root(const struct command_parts *parts, const struct detached_command *command,
			  const struct record *record)
{
	if (!json_get_flag(command->start, "root"))
		return false;

	const struct situation situation = scheduler_situation(parts->scheduler);
	const struct allowance allowance = allowance_of(&situation, record);
	scoped(error) err = { 0 };

	return allowance_check_root(&allowance, record->release,
				    detached_command_text(command, "service"), &err) < 0 &&
	       err.kind == FAULT_DENIED;
}

/* A secret can also go without a restriction: an optional one, or one that Paddock generates. */
static const char *find_lost_secret(const struct command_parts *parts,
				    const struct detached_command *command,
				    const struct record *record)
{
	const json_t *had = json_object_get(command->start, "secrets");
	scoped(strings) present = { 0 };

	if (json_array_size(had) == 0 || !node_list_secrets(parts->node, record, &present))
		return NULL;
	json_each (name, had)
		if (!strings_contain(&present, json_string_value(name)))
			return json_string_value(name);
	return NULL;
}

char *withdrawal_cause(const struct command_parts *parts, const struct detached_command *command)
{
	const struct record *record = withdrawal_find_record(parts, command);
	const char *secret = record ? find_lost_secret(parts, command, record) : NULL;

	if (detached_command_text(command, "key") && !find_key(parts, command))
		return text_copy("the key that started it was revoked, or has expired");
	if (record && has_lost_root(parts, command, record))
		return text_copy("it ran as root, which is no longer allowed");
	return secret ? text_format("it had secret '%s', which was withdrawn", secret) : NULL;
}

int64_t withdrawal_due(const struct command_parts *parts, const struct detached_command *command)
{
	const struct api_key *key = find_key(parts, command);

	return key ? key->expires : 0;
}
