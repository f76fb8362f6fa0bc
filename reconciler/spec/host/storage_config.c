#include "spec/host/storage_config.h"

#include <string.h>

#include "spec/fields/cron.h"
#include "spec/fields/forms.h"
#include "spec/fields/quantity.h"
#include "spec/host/forge_config.h"
#include "spec/stack/data_policies.h"

static void require_key(const struct field_context *context, const struct yaml_node *node,
			const char *key)
{
	if (!context->partial && !yaml_node_get(node, key))
		report_at(context->report, context->at, "%s needs '%s'", context->name, key);
}

static void finish_pool(const struct field_context *context, const struct yaml_node *node,
			void *object UNUSED)
{
	require_key(context, node, "pool");
}

static const char *const choice_names[] = {
	[STORAGE_AUTO] = "auto",
	[STORAGE_FILES] = "files",
	NULL,
};

static const struct type type_choice = { &form_choice, .names = choice_names };
static const struct type type_pool_size = {
	&form_amount,	     .min = 256 << 20,	    .max = (int64_t)1 << 50,
	.parse = size_parse, .format = size_format, .pattern = SIZE_PATTERN
};

static const struct field pool_fields[] = {
	{ "pool", &type_pool_size, offsetof(struct storage_config, pool_bytes), 0,
	  "The size of a btrfs file system that Paddock makes in the data directory." },
	{ 0 },
};

static const struct type type_pool = { &form_object, .fields = pool_fields, .finish = finish_pool };

static void read_storage(const struct type *type UNUSED, const struct field_context *context,
			 const struct yaml_node *node, void *slot)
{
	struct storage_config *storage = slot;

	if (node->kind == YAML_NODE_MAPPING)
		type_read(&type_pool, context, node, storage);
	else if (type_read(&type_choice, context, node, &storage->choice) < 0)
		report_hint(context->report, "for a pool, write 'storage: {pool: 100G}'");
}

static json_t *storage_to_json(const struct type *type UNUSED, const void *slot)
{
	const struct storage_config *storage = slot;

	return storage->pool_bytes ? type_to_json(&type_pool, storage) :
				     type_to_json(&type_choice, &storage->choice);
}

static json_t *storage_schema(const struct type *type UNUSED)
{
	return json_pack("{s[oo]}", "anyOf", form_choice.schema(&type_choice),
			 form_object.schema(&type_pool));
}

static const struct form form_storage = { read_storage, storage_to_json, storage_schema };

const struct type type_storage_config = { &form_storage };

static void finish_backup(const struct field_context *context, const struct yaml_node *node,
			  void *object UNUSED)
{
	require_key(context, node, "repository");
	require_key(context, node, "password_file");
}

/* The text is not quoted back, since it may hold a password. */
static int refine_repository(char **repository, struct error *err)
{
	if (**repository == '/' || strchr(*repository, ':'))
		return 0;
	error_set(err, FAULT_INPUT, "this is no absolute path, and no address that restic takes");
	return error_hint(err, "write a path such as /mnt/backup, or s3:HOST/BUCKET");
}

static const struct type type_repository = { &form_text, .refine = refine_repository };

#define AT(member) offsetof(struct backup_config, member)

static const struct field backup_fields[] = {
	{ "repository", &type_repository, AT(repository), 0,
	  "The restic repository: an absolute path, or any address that restic takes." },
	{ "password_file", &type_host_path, AT(password_file), 0,
	  "The file with the repository's password." },
	{ "env_file", &type_host_path, AT(env_file), 0,
	  "A file of NAME=value lines for restic, such as the credentials of a bucket." },
	{ "schedule", &type_schedule, AT(policy.schedule), 0,
	  "When the host's own keys and records are backed up: five cron fields, in UTC." },
	{ "keep", &type_backup_count, AT(policy.keep), 0,
	  "How many of those backups are kept. The default is all." },
	{ 0 },
};

const struct type type_backup_config = { &form_object, .fields = backup_fields,
					 .finish = finish_backup };
