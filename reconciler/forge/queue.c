#include "forge/queue.h"

#include <string.h>

#include "base/text.h"
#include "loop/alarm.h"
#include "worker/subprocess.h"

enum { ERRAND_TIMEOUT_MS = 3 * 60 * 1000 };

struct errand {
	json_t *order;
	forge_done *done;
	void *context;
};

struct forge_queue {
	sd_event *events;
	const struct forge_config *config;
	struct remote *remote;
	struct alarm next;
	struct errand *items; /* the first is under way if there is a child */
	size_t count;
	struct subprocess *child;
	json_t *memory; /* holds tokens, so it is never written down */
	bool renews;	/* the next errand is not given the token */
};

void forge_queue_send(struct forge_queue *queue, const char *errand, json_t *arguments,
		      forge_done *done, void *context)
{
	json_object_set_new(arguments, "errand", json_text(errand));
	*list_add(queue) = (struct errand){ arguments, done, context };
	alarm_set(&queue->next, 0);
}

static void finish(struct forge_queue *queue, const json_t *answer, struct error *failure)
{
	struct errand errand = queue->items[0];

	memmove(queue->items, queue->items + 1, --queue->count * sizeof(errand));
	json_decref(errand.order);
	errand.done(failure ? NULL : answer, failure, errand.context);
	alarm_set(&queue->next, 0);
}

void forge_apply_credentials(const json_t *credentials, struct remote *remote)
{
	const char *password = json_get_text(credentials, "password");

	if (!password || text_equal(password, remote->password))
		return;
	remote_set_credentials(remote, json_get_text(credentials, "user"), password);
	remote->retries_left = json_get_flag(credentials, "minted") ? REMOTE_RETRIES : 0;
}

void forge_queue_renew_token(struct forge_queue *queue)
{
	queue->renews = true;
}

static void remember(struct forge_queue *queue, const json_t *answer)
{
	if (json_object_get(answer, "memory")) {
		json_decref(queue->memory);
		queue->memory = json_incref(json_object_get(answer, "memory"));
	}
	forge_apply_credentials(json_object_get(answer, "git"), queue->remote);
}

static void on_ended(const struct subprocess_end *end, void *context)
{
	struct forge_queue *queue = context;
	scoped(error) err = { 0 };
	owned(json) answer = NULL;

	queue->child = NULL;
	if (!end->ok)
		error_set(&err, FAULT_PASSING, "the process that asks the forge %s", end->how);
	else if (json_parse(end->output, strlen(end->output), &answer, &err) == 0)
		remember(queue, answer);
	if (json_get_text(answer, "error")) {
		error_set(&err, FAULT_PASSING, "%s", json_get_text(answer, "error"));
		err.hint = text_copy(json_get_text(answer, "hint"));
	}
	finish(queue, answer, err.text ? &err : NULL);
}

static void on_next(void *context)
{
	struct forge_queue *queue = context;
	scoped(process) process = { 0 };
	scoped(error) err = { 0 };

	if (queue->child || queue->count == 0)
		return;

	json_t *order = queue->items[0].order;

	json_object_set_new(order, "forge", forge_config_to_json(queue->config));
	json_object_set_new(order, "repo", json_text(queue->remote->shown_url));
	if (queue->renews)
		json_object_del(queue->memory, "token");
	queue->renews = false;
	json_object_set(order, "memory", queue->memory);

	owned(char) input = json_canonical(order);
	const struct subprocess_options options = {
		.input = input,
		.timeout_ms = ERRAND_TIMEOUT_MS,
		.shares_stderr = true,
		.ended = on_ended,
		.context = queue,
	};

	strings_add_many(&process.argv, "/proc/self/exe", "errand", json_get_text(order, "errand"));
	if (subprocess_start(queue->events, &process, &options, &queue->child, &err) < 0)
		finish(queue, NULL, &err);
}

struct forge_queue *forge_queue_new(sd_event *events, const struct forge_config *config,
				    struct remote *remote)
{
	struct forge_queue *queue = xalloc(sizeof(*queue));

	queue->events = events;
	queue->config = config;
	queue->remote = remote;
	queue->memory = json_object();
	alarm_init(&queue->next, events, on_next, queue);
	return queue;
}

void forge_queue_free(struct forge_queue *queue)
{
	subprocess_free(queue->child);
	list_each (errand, queue)
		json_decref(errand->order);
	free(queue->items);
	json_decref(queue->memory);
	alarm_release(&queue->next);
	free(queue);
}
