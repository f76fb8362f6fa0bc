#include "desired/repo_forge.h"

#include <strings.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "spec/host/repo_url.h"

/* A token that the forge has minted is good for longer than this whenever it is handed out. */
enum { TOKEN_TRUSTED_MS = 5 * 60 * 1000 };

static char *find_full_name(const struct forge_config *config, const struct remote *remote)
{
	scoped(repo_url) url = { 0 };

	repo_url_split(remote->shown_url, &url);
	return config->repository ? text_copy(config->repository) : repo_url_full_name(&url);
}

char *repo_forge_main_full_name(const struct setup *setup)
{
	return find_full_name(&setup->config->forge, &setup->remote);
}

/* One repository can have an HTTP and an SSH URL, each with or without ".git". */
static bool is_same_repository(const struct remote *a, const struct remote *b)
{
	scoped(repo_url) first = { 0 };
	scoped(repo_url) second = { 0 };

	repo_url_split(a->shown_url, &first);
	repo_url_split(b->shown_url, &second);

	owned(char) first_name = repo_url_full_name(&first);
	owned(char) second_name = repo_url_full_name(&second);

	if (!first_name || !second_name)
		return text_equal(a->shown_url, b->shown_url);
	return strcasecmp(first_name, second_name) == 0 &&
	       (repo_url_shares_server(&first, &second) || repo_url_shares_server(&second, &first));
}

static bool repeats_another(const struct setup *setup, const struct remote *remote)
{
	list_each (earlier, &setup->repos) {
		if (earlier->value == remote)
			break;
		if (is_same_repository(earlier->value, remote))
			return true;
	}
	return is_same_repository(&setup->remote, remote);
}

struct repo_forge *repo_forge_new(const struct tracker_context *context,
				  const struct repo_config *repo)
{
	const struct setup *setup = context->setup;
	struct remote *remote = map_get(&setup->repos, repo->name);
	struct repo_forge *forge = xalloc(sizeof(*forge));
	owned(char) main_name = repo_forge_main_full_name(setup);

	*forge = (struct repo_forge){ repo->name, remote, .loop = context->loop };
	if (repo->forge.kind != FORGE_NONE)
		forge_config_copy(&forge->config, &repo->forge);
	else if (!repo->ignore_forge &&
		 forge_config_inherit(&forge->config, remote->shown_url, &setup->config->forge,
				      setup->remote.shown_url))
		forge->is_duplicate = strcasecmp(forge->config.repository, main_name) == 0;
	forge->is_duplicate = forge->is_duplicate || repeats_another(setup, remote);
	forge->full_name = find_full_name(&forge->config, remote);
	if (forge->config.kind == FORGE_NONE)
		return forge;
	forge->gives_password = remote_is_http(remote) && !remote->password;
	forge->queue = forge_queue_new_for_repo(loop_events(context->loop), &forge->config, remote,
						!forge->gives_password);
	return forge;
}

void repo_forge_free(struct repo_forge *forge)
{
	if (forge->queue)
		forge_queue_free(forge->queue);
	forge_config_release(&forge->config);
	for (size_t i = 0; i < TROUBLE_COUNT; i++)
		error_release(&forge->troubles[i]);
	free(forge->full_name);
	free(forge);
}

bool repo_forge_token_is_due(const struct repo_forge *forge)
{
	return forge->gives_password &&
	       (!forge->asked_ms || clock_monotonic_ms() - forge->asked_ms > TOKEN_TRUSTED_MS);
}

int64_t repo_forge_limit_interval(const struct repo_forge *forge, int64_t interval_ms)
{
	return forge->gives_password ? MIN(interval_ms, TOKEN_TRUSTED_MS) : interval_ms;
}

void repo_forge_ask(struct repo_forge *forge, enum forge_request kind, json_t *arguments,
		    forge_done *done, void *context)
{
	forge->asked_ms = clock_monotonic_ms();
	forge_queue_send(forge->queue, kind, arguments, done, context);
}

void repo_forge_drop_token(struct repo_forge *forge)
{
	if (!forge->gives_password)
		return;
	forge->asked_ms = 0;
	forge_queue_renew_token(forge->queue);
}

void repo_forge_set_trouble(struct repo_forge *forge, enum trouble trouble, struct error *err)
{
	struct error *kept = &forge->troubles[trouble];

	if (err)
		error_wrap(err, "repo '%s'", forge->name);
	if (text_equal(err ? err->text : NULL, kept->text))
		return;
	error_release(kept);
	loop_wake(forge->loop);
	if (!err)
		return;
	log_warning("%s", err->text);
	*kept = *err;
	*err = (struct error){ 0 };
}
