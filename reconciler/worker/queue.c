/* The queues of worker/worker.h: one long-lived process that answers requests in turn. */
#include <assert.h>
#include <sys/queue.h>

#include "loop/alarm.h"
#include "worker/message.h"
#include "worker/worker.h"

struct queued {
	STAILQ_ENTRY(queued) link;
	struct worker_request request; /* only its callbacks and its time stay valid */
	char *line;		       /* NULL once it has been sent */
};

struct worker_queue {
	sd_event *events;
	enum worker_program program;
	json_t *setup;
	struct subprocess *process; /* or NULL */
	bool broke_protocol;
	STAILQ_HEAD(, queued) entries;
	struct response response; /* to the first entry */
	/*
	 * `done` may free the queue, so it is called from here and not from the process's events.
	 */
	struct alarm step;
};

static struct queued *entry_under_way(const struct worker_queue *queue)
{
	struct queued *first = STAILQ_FIRST(&queue->entries);

	return first && !first->line ? first : NULL;
}

static void on_line(const char *line, void *context)
{
	struct worker_queue *queue = context;
	struct queued *entry = entry_under_way(queue);

	if (!entry || !response_read(&queue->response, line, &entry->request))
		queue->broke_protocol = true;
	if (queue->broke_protocol || queue->response.complete)
		alarm_set(&queue->step, 0);
}

static void on_ended(const struct subprocess_end *end, void *context)
{
	struct worker_queue *queue = context;

	queue->process = NULL;
	if (entry_under_way(queue))
		response_set_ended(&queue->response, end);
	alarm_set(&queue->step, 0);
}

static void send_entry(struct worker_queue *queue, struct queued *entry)
{
	const struct worker_request shown = { .subject = json_get_text(queue->setup, "title"),
					      .timeout_ms = entry->request.timeout_ms,
					      .reply_max = entry->request.reply_max };
	const struct subprocess_options options = { .line = on_line,
						    .ended = on_ended,
						    .context = queue };
	owned(char) line = take(entry->line);
	scoped(error) err = { 0 };

	if (!queue->process && message_start_process(queue->events, queue->program, queue->setup,
						     &shown, options, &queue->process, &err) < 0) {
		response_set_not_started(&queue->response, &err);
		alarm_set(&queue->step, 0);
		return;
	}
	subprocess_set_deadline(queue->process, entry->request.timeout_ms);
	subprocess_send_line(queue->process, line);
}

static void finish_first(struct worker_queue *queue)
{
	struct queued *entry = STAILQ_FIRST(&queue->entries);
	const struct worker_request request = entry->request;
	scoped(response) response = queue->response;

	queue->response = (struct response){ 0 };
	STAILQ_REMOVE_HEAD(&queue->entries, link);
	free(entry);
	if (queue->process)
		subprocess_clear_deadline(queue->process);
	alarm_set(&queue->step, 0);
	response_deliver(&response, &request);
}

static void step(void *context)
{
	struct worker_queue *queue = context;
	struct queued *first = STAILQ_FIRST(&queue->entries);

	if (queue->broke_protocol || queue->response.exits)
		subprocess_free(take(queue->process));
	queue->broke_protocol = false;
	if (queue->response.complete)
		finish_first(queue);
	else if (first && first->line)
		send_entry(queue, first);
}

struct worker_queue *worker_queue_new(sd_event *events, enum worker_program program,
				      const json_t *setup)
{
	struct worker_queue *queue = xalloc(sizeof(*queue));

	queue->events = events;
	queue->program = program;
	queue->setup = json_deep_copy(setup);
	STAILQ_INIT(&queue->entries);
	alarm_init(&queue->step, events, step, queue);
	return queue;
}

void worker_queue_free(struct worker_queue *queue)
{
	if (!queue)
		return;
	subprocess_free(queue->process);
	while (!STAILQ_EMPTY(&queue->entries)) {
		struct queued *entry = STAILQ_FIRST(&queue->entries);

		STAILQ_REMOVE_HEAD(&queue->entries, link);
		free(entry->line);
		free(entry);
	}
	response_release(&queue->response);
	alarm_release(&queue->step);
	json_decref(queue->setup);
	free(queue);
}

void worker_queue_send(struct worker_queue *queue, const struct worker_request *request)
{
	struct queued *entry = xalloc(sizeof(*entry));

	assert(!request->held);
	entry->request = *request;
	entry->line = message_encode_request(request, NULL);
	STAILQ_INSERT_TAIL(&queue->entries, entry, link);
	alarm_set(&queue->step, 0);
}

int worker_queue_take_descriptor(struct worker_queue *queue)
{
	return queue->process ? subprocess_take_descriptor(queue->process) : -1;
}
