#include "model/backup_work.h"

#define AT(member) offsetof(struct backup_work, member)

static const struct codec_field fields[] = {
	{ "data_dir", &codec_text, AT(data_dir) },
	{ "repository", &codec_text, AT(config.repository), CODEC_REQUIRED },
	{ "password_file", &codec_text, AT(config.password_file), CODEC_REQUIRED },
	{ "env_file", &codec_text, AT(config.env_file) },
	{ "host", &codec_text, AT(host) },
	{ "stack", &codec_text, AT(stack) },
	{ "copy", &codec_hex, AT(copy) },
	{ "incarnation", &codec_hex, AT(incarnation) },
	{ "revision", &codec_text, AT(revision) },
	{ "keep", &codec_unsigned, AT(keep) },
	{ "may_create", &codec_bool, AT(may_create) },
	{ "id", &codec_text, AT(id) },
	{ "in_pool", &codec_bool, AT(in_pool) },
	{ 0 },
};

static const struct codec codec_backup_work = { CODEC_STRUCT(backup_work, fields) };

json_t *backup_work_to_json(const struct backup_work *work)
{
	return codec_write(&codec_backup_work, work);
}

int backup_work_from_json(const json_t *json, struct backup_work *work, struct error *err)
{
	return codec_read(&codec_backup_work, json, work, err);
}

void backup_work_release(struct backup_work *work)
{
	codec_release(&codec_backup_work, work);
}

int backup_require_config(const struct backup_config *config, struct error *err)
{
	if (config->repository)
		return 0;
	error_set(err, FAULT_INPUT, "this host has no repository for backups");
	return error_hint(err,
			  "give 'backup' a 'repository' and a 'password_file' in the host's file");
}
