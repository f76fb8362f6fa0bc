#include "cli/restore_host.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "ledger/catch_up.h"
#include "ledger/settings.h"
#include "model/layout.h"
#include "node/backup/host_files.h"
#include "node/backup/repository.h"
#include "spec/host/config.h"

static int claim_new(const char *data_dir, int *lock, struct error *err)
{
	owned(char) key = layout_path(data_dir, LAYOUT_AUDIT_KEY);
	pid_t holder = 0;

	if (file_exists(key)) {
		error_set(err, FAULT_INPUT, "'%s' has keys and records of its own", data_dir);
		return error_hint(err, "to replace them, run 'paddock shutdown' and move that "
				       "directory away");
	}
	if (directory_make(data_dir, 0711, err) < 0)
		return -1;
	return settings_lock(data_dir, lock, &holder, err);
}

/* The remote's copy of the trail has what was recorded after the backup. */
static void catch_up(const char *data_dir, const struct config *config)
{
	scoped(error) err = { 0 };

	if (ledger_catch_up(data_dir, config, &err) < 0)
		log_warning("the records are as of the backup: %s", err.text);
}

int restore_host(const struct invocation *cli, const char *id, struct error *err)
{
	scoped(config) config = { 0 };
	owned(json) backup = NULL;
	owned_fd lock = -1;

	if (cli_need_this_host(cli, err) < 0 ||
	    config_load(cli_option(cli, "config"), &config, err) < 0 ||
	    backup_require_config(&config.backup, err) < 0 ||
	    claim_new(cli->data_dir, &lock, err) < 0)
		return -1;

	owned(char) host = config.host ? text_copy(config.host) : settings_default_host();
	const struct backup_work work = { cli->data_dir, config.backup, host, .id = (char *)id };

	if (repository_choose(&work, &backup, err) < 0)
		return -1;

	owned(char) maker = text_one_line(json_get_text(backup, "host"));

	/* Two hosts with one key would write the same branch, so this is never done by chance. */
	if (!id && !text_equal(maker, host)) {
		error_set(err, FAULT_MISSING, "there is no backup of the host '%s'", host);
		return error_hint(
			err, "if this machine replaces '%s', set 'host: %s' in the host's file",
			maker, maker);
	}
	if (host_files_restore(&work, backup, err) < 0)
		return -1;
	catch_up(cli->data_dir, &config);
	if (cli->json)
		cli_print_json(backup);
	else
		printf("restored the keys and records of host %s from backup %s\n"
		       "now start the reconciler, and run 'paddock backup restore STACK' for each stack\n",
		       maker, json_get_text(backup, "id"));
	return 0;
}
