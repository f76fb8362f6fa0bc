#include "ledger/setup.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "git/mirrors.h"
#include "model/layout.h"

/* Root runs what it finds here, so nobody else may be able to put it there. */
static int claim_data_dir(struct setup *setup, struct error *err)
{
	const char *data_dir = setup->data_dir;
	owned(char) stacks = layout_path(data_dir, LAYOUT_STACKS);
	owned(char) ingress = layout_path(data_dir, LAYOUT_INGRESS);
	struct stat status;
	pid_t holder = 0;

	if (directory_make(data_dir, 0711, err) < 0)
		return -1;
	if (stat(data_dir, &status) < 0)
		return error_errno(err, "cannot look at '%s'", data_dir);
	if (!S_ISDIR(status.st_mode))
		return error_set(err, FAULT_INPUT, "'%s' is not a directory", data_dir);
	if (status.st_uid != 0 || (status.st_mode & (S_IWGRP | S_IWOTH))) {
		error_set(err, FAULT_INPUT, "users other than root can write to '%s'", data_dir);
		return error_hint(err, "name a directory that does not exist yet, or make this one "
				       "root's alone with chown and chmod");
	}
	if (settings_lock(data_dir, &setup->lock, &holder, err) < 0 ||
	    directory_make(stacks, 0700, err) < 0 || directory_make(ingress, 0711, err) < 0)
		return -1;
	return 0;
}

static int choose_host_name(struct setup *setup, struct error *err)
{
	const char *given = setup->config->host;
	char **kept = &setup->settings.host;

	if (!*kept)
		*kept = given ? text_copy(given) : settings_default_host();
	if (!given || text_equal(given, *kept))
		return 0;
	error_set(err, FAULT_INPUT, "'%s' belongs to the host '%s', not '%s'", setup->data_dir,
		  *kept, given);
	return error_hint(err,
			  "its records are on that host's audit branch; set 'host: %s', or "
			  "use another data directory",
			  *kept);
}

/*
 * These are for commands that run without the reconciler, so a full disk does not stop its start.
 */
static void note_host_file(struct setup *setup)
{
	const struct forge_config *forge = &setup->config->forge;
	scoped(error) err = { 0 };

	json_decref(setup->settings.forge);
	setup->settings.forge = forge->kind == FORGE_NONE ? NULL : forge_config_to_json(forge);
	setup->settings.keep_logs_s = setup->config->keep_logs_s;
	if (settings_save(setup->data_dir, &setup->settings, &err) < 0)
		log_error(&err);
}

static int choose_settings(struct setup *setup, struct error *err)
{
	const struct config *config = setup->config;
	struct settings *settings = &setup->settings;
	owned(char) mirror = layout_path(setup->data_dir, LAYOUT_REPOSITORY);

	if (settings_load(setup->data_dir, settings, err) < 0 || choose_host_name(setup, err) < 0)
		return -1;
	if (!config->repo && !settings->repo) {
		error_set(err, FAULT_USAGE, "there is no repository to follow");
		return error_hint(err, "give --repo URL, or 'repo' in " CONFIG_DEFAULT_PATH);
	}
	if (remote_init(&setup->remote, config->repo ? config->repo : settings->repo, mirror, err) <
	    0)
		return -1;
	if (config->repo)
		text_set(&settings->repo, setup->remote.local ? setup->remote.url : config->repo);
	if (config->branch && !repo_is_branch_name(config->branch))
		return error_set(err, FAULT_INPUT, "'%s' cannot be the name of a branch",
				 config->branch);
	if (config->branch)
		text_set(&settings->branch, config->branch);
	if (settings_save(setup->data_dir, settings, err) < 0)
		return -1;
	note_host_file(setup);
	return 0;
}

static void remote_free(struct remote *remote)
{
	remote_release(remote);
	free(remote);
}

static int add_repos(struct setup *setup, struct error *err)
{
	list_each (repo, &setup->config->repos) {
		owned(char) mirror = mirror_path(setup->remote.mirror, repo->name);
		struct remote *remote = xalloc(sizeof(*remote));

		map_put(&setup->repos, repo->name, remote);
		if (remote_init(remote, repo->url, mirror, err) < 0)
			return error_wrap(err, "cannot use '%s' of 'repos'", repo->name);
	}
	return 0;
}

int setup_new(const char *data_dir, const struct config *config, struct setup **out,
	      struct error *err)
{
	owned(setup) setup = xalloc(sizeof(*setup));

	*setup = (struct setup){ .data_dir = text_copy(data_dir), .lock = -1, .config = config };
	if (claim_data_dir(setup, err) < 0 || choose_settings(setup, err) < 0 ||
	    add_repos(setup, err) < 0)
		return -1;
	*out = take(setup);
	return 0;
}

void setup_free(struct setup *setup)
{
	if (!setup)
		return;
	remote_release(&setup->remote);
	map_release_with(&setup->repos, remote_free);
	settings_release(&setup->settings);
	fd_close(&setup->lock);
	free(setup->data_dir);
	free(setup);
}
