#include "forge/queue.h"

#include <string.h>

#include "base/text.h"
#include "worker/subprocess.h"

enum { ERRAND_TIMEOUT_MS = 3 * 60 * 1000 };

struct errand {
	json_t *order;
	errand_done *done;
	void *context;
};

struct envoy {
	struct daemon *daemon;
	struct alarm next;
	struct errand *items; /* the first is under way if there is a child */
	size_t count;
	struct subprocess *child;
	json_t *memory; /* holds tokens, so it is never written down */
	bool renews;	/* the next errand is not given the token */
};

void envoy_send(struct envoy *envoy, const char *errand, json_t *arguments, errand_done *done,
		void *context)
{
	json_object_set_new(arguments, "errand", json_text(errand));
	*list_add(envoy) = (struct errand){ arguments, done, context };
	alarm_set(&envoy->next, 0);
}

static void finish(struct envoy *envoy, const json_t *answer, struct error *failure)
{
	struct errand errand = envoy->items[0];

	memmove(envoy->items, envoy->items + 1, --envoy->count * sizeof(errand));
	json_decref(errand.order);
	errand.done(failure ? NULL : answer, failure, errand.context);
	alarm_set(&envoy->next, 0);
}

void envoy_apply_credentials(const json_t *credentials, struct remote *remote)
{
	const char *password = json_get_text(credentials, "password");

	if (!password || text_equal(password, remote->password))
		return;
	remote_set_credentials(remote, json_get_text(credentials, "user"), password);
	remote->retries_left = json_get_flag(credentials, "minted") ? REMOTE_RETRIES : 0;
}

void envoy_renew_token(struct envoy *envoy)
{
	envoy->renews = true;
}

static void remember(struct envoy *envoy, const json_t *answer)
{
	if (json_object_get(answer, "memory")) {
		json_decref(envoy->memory);
		envoy->memory = json_incref(json_object_get(answer, "memory"));
	}
	envoy_apply_credentials(json_object_get(answer, "git"), &envoy->daemon->setup->remote);
}

static void on_ended(const struct subprocess_end *end, void *context)
{
	struct envoy *envoy = context;
	scoped(error) err = { 0 };
	owned(json) answer = NULL;

	envoy->child = NULL;
	if (!end->ok)
		error_set(&err, FAULT_PASSING, "the process that asks the forge %s", end->how);
	else if (json_parse(end->output, strlen(end->output), &answer, &err) == 0)
		remember(envoy, answer);
	if (json_get_text(answer, "error")) {
		error_set(&err, FAULT_PASSING, "%s", json_get_text(answer, "error"));
		err.hint = text_copy(json_get_text(answer, "hint"));
	}
	finish(envoy, answer, err.text ? &err : NULL);
}

static void on_next(void *context)
{
	struct envoy *envoy = context;
	const struct daemon *daemon = envoy->daemon;
	scoped(process) process = { 0 };
	scoped(error) err = { 0 };

	if (envoy->child || envoy->count == 0)
		return;

	json_t *order = envoy->items[0].order;

	json_object_set_new(order, "forge", forge_config_to_json(&daemon->setup->config->forge));
	json_object_set_new(order, "repo", json_text(daemon->setup->remote.shown_url));
	json_object_set_new(order, "branch", json_text(daemon->setup->settings.branch));
	json_object_set_new(order, "host", json_text(daemon->setup->settings.host));
	if (envoy->renews)
		json_object_del(envoy->memory, "token");
	envoy->renews = false;
	json_object_set(order, "memory", envoy->memory);

	owned(char) input = json_canonical(order);
	const struct subprocess_options options = {
		.input = input,
		.timeout_ms = ERRAND_TIMEOUT_MS,
		.shares_stderr = true,
		.ended = on_ended,
		.context = envoy,
	};

	strings_add_many(&process.argv, "/proc/self/exe", "errand", json_get_text(order, "errand"));
	if (subprocess_start(loop_events(daemon->loop), &process, &options, &envoy->child, &err) <
	    0)
		finish(envoy, NULL, &err);
}

struct envoy *envoy_new(struct daemon *daemon)
{
	struct envoy *envoy = xalloc(sizeof(*envoy));

	envoy->daemon = daemon;
	envoy->memory = json_object();
	alarm_init(&envoy->next, loop_events(daemon->loop), on_next, envoy);
	return envoy;
}

void envoy_free(struct envoy *envoy)
{
	subprocess_free(envoy->child);
	list_each (errand, envoy)
		json_decref(errand->order);
	free(envoy->items);
	json_decref(envoy->memory);
	alarm_release(&envoy->next);
	free(envoy);
}
