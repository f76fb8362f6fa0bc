#include "forge/queue.h"

#include <string.h>

#include "loop/alarm.h"

struct queued_request {
	enum forge_request kind;
	json_t *arguments;
	forge_done *done;
	void *context;
};

struct forge_queue {
	sd_event *events;
	const struct forge_config *config;
	struct remote *remote;
	bool never_pushes, keeps_password;
	struct alarm next;
	struct queued_request *items;
	size_t count;
	struct worker *worker; /* works on the first item; or NULL */
	json_t *carried;       /* holds tokens, so it is never written down; or NULL */
	bool renews_token;     /* the next request does not get the carried token */
};

void forge_queue_send(struct forge_queue *queue, enum forge_request kind, json_t *arguments,
		      forge_done *done, void *context)
{
	*list_add(queue) = (struct queued_request){ kind, arguments, done, context };
	alarm_set(&queue->next, 0);
}

void forge_queue_renew_token(struct forge_queue *queue)
{
	queue->renews_token = true;
}

static int accept_reply(struct forge_queue *queue, const struct queued_request *request,
			const struct worker_reply *reply, struct error *err)
{
	json_t *carried = json_object_get(reply->result, "carried");

	if (reply->ending != WORKER_REPLIED)
		return error_set(err, FAULT_TRANSIENT, "the process that asks the forge %s",
				 reply->how);
	if (reply->failure)
		return error_set(err, FAULT_TRANSIENT, "%s", reply->failure->text);
	/* Each try to mint stands alone, since the caller has its own back-off. */
	if (carried && request->kind != FORGE_MINT) {
		json_decref(queue->carried);
		queue->carried = json_incref(carried);
	}
	return forge_reply_accept(request->kind, request->arguments, reply->result, queue->config,
				  queue->keeps_password ? NULL : queue->remote, err);
}

static void on_reply(const struct worker_reply *reply, void *context)
{
	struct forge_queue *queue = context;
	const struct queued_request request = queue->items[0];
	scoped(error) err = { 0 };
	bool accepted = accept_reply(queue, &request, reply, &err) == 0;

	queue->worker = NULL;
	memmove(queue->items, queue->items + 1, --queue->count * sizeof(request));
	json_decref(request.arguments);
	alarm_set(&queue->next, 0);
	request.done(accepted ? reply->result : NULL, accepted ? NULL : &err, request.context);
}

static void on_next(void *context)
{
	struct forge_queue *queue = context;

	if (queue->worker || queue->count == 0)
		return;
	if (queue->renews_token)
		json_object_del(queue->carried, "token");
	queue->renews_token = false;

	struct worker_request request = forge_request_build(queue->items[0].kind,
							    queue->items[0].arguments,
							    queue->config, queue->remote,
							    queue->carried);

	json_object_set_new(queue->items[0].arguments, "never_pushes",
			    json_boolean(queue->never_pushes));
	request.done = on_reply;
	request.context = queue;
	queue->worker = worker_start(queue->events, WORKER_FORGE, &request);
}

struct forge_queue *forge_queue_new(sd_event *events, const struct forge_config *config,
				    struct remote *remote)
{
	struct forge_queue *queue = xalloc(sizeof(*queue));

	queue->events = events;
	queue->config = config;
	queue->remote = remote;
	alarm_init(&queue->next, events, on_next, queue);
	return queue;
}

struct forge_queue *forge_queue_new_for_repo(sd_event *events, const struct forge_config *config,
					     struct remote *remote, bool keeps_password)
{
	struct forge_queue *queue = forge_queue_new(events, config, remote);

	queue->never_pushes = true;
	queue->keeps_password = keeps_password;
	return queue;
}

void forge_queue_free(struct forge_queue *queue)
{
	worker_free(queue->worker);
	list_each (request, queue)
		json_decref(request->arguments);
	free(queue->items);
	json_decref(queue->carried);
	alarm_release(&queue->next);
	free(queue);
}
