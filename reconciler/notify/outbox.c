#include "notify/outbox.h"

#include <string.h>

#include "base/digest.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "identity/hmac.h"
#include "worker/worker.h"

enum { ID_BYTES = 16, TARGET_ID_LENGTH = 16, TIMEOUT_MS = 45 * 1000, REPLY_MAX = 4096 };

struct sender {
	struct outbox *outbox;
	const struct notify_target *target;
	size_t number; /* its place in the host's file, from 1, which is how messages name it */
	char *id;      /* stays the same when the targets are reordered */

	struct worker *worker; /* or NULL */
	char *sending;	       /* the id of the notification that was tried last */
	struct alarm next;
	struct backoff backoff;
	struct error failure; /* of the last try */
	size_t dropped;	      /* since its last delivery */
};

struct outbox {
	struct loop *loop;
	const char *host;
	struct notifications *queue;
	struct state_file *file;
	struct sender *items;
	size_t count;
};

static struct notification *first_for(const struct sender *sender)
{
	list_each (notification, sender->outbox->queue)
		if (strings_contain(&notification->targets, sender->id))
			return notification;
	return NULL;
}

static void remove_finished(struct notifications *queue)
{
	size_t kept = 0;

	list_each (notification, queue)
		if (notification->targets.count == 0)
			notification_release(notification);
		else
			queue->items[kept++] = *notification;
	queue->count = kept;
}

static void drop(struct sender *sender, struct notification *notification, const char *why)
{
	if (!strings_contain(&notification->targets, sender->id))
		return;
	strings_remove(&notification->targets, sender->id);
	sender->dropped++;
	log_warning("dropped the notification '%s' about %s for target %zu: %s",
		    event_name(notification->event),
		    notification->stack ? notification->stack : "the specs", sender->number, why);
}

static void show_trouble(const struct outbox *outbox)
{
	scoped(strings) failures = { 0 };
	scoped(error) err = { 0 };

	list_each (sender, outbox)
		if (sender->failure.text)
			strings_addf(&failures, "cannot notify target %zu: %s%s", sender->number,
				     sender->failure.text,
				     sender->dropped ? " (some notifications were dropped)" : "");
	if (failures.count > 0) {
		owned(char) text = strings_join(&failures, "; ");

		error_set(&err, FAULT_TRANSIENT, "%s", text);
		error_hint(&err, "targets count from 1 in 'notify' of the host's file; "
				 "each notification is tried for a day");
	}
	loop_set_trouble(outbox->loop, TROUBLE_NOTIFY, err.text ? &err : NULL);
}

/* `failure` is NULL if the target has taken the notification. */
static void end_try(struct sender *sender, const char *failure)
{
	struct outbox *outbox = sender->outbox;
	int64_t too_old = clock_now() - OUTBOX_KEEP_S;
	size_t dropped_before = sender->dropped;

	list_each (notification, outbox->queue)
		if (!failure && text_equal(notification->id, sender->sending))
			strings_remove(&notification->targets, sender->id);
		else if (failure && notification->time < too_old)
			drop(sender, notification, "it could not be delivered for a day");
	remove_finished(outbox->queue);
	/* A long queue is dear to write, so it is written once for several deliveries. */
	if (!failure || sender->dropped > dropped_before)
		state_file_save(outbox->file, (int64_t)outbox->queue->count);
	if (failure) {
		error_set(&sender->failure, FAULT_TRANSIENT, "%s", failure);
		backoff_fail(&sender->backoff);
	} else {
		error_release(&sender->failure);
		sender->backoff = (struct backoff){ 0 };
		sender->dropped = 0;
	}
	show_trouble(outbox);
	alarm_set(&sender->next, backoff_left_ms(&sender->backoff));
}

static char *describe_failure(const struct worker_reply *reply)
{
	int64_t status = json_get_number(reply->result, "status");

	if (reply->ending != WORKER_REPLIED)
		return text_format("the process that sends it %s", reply->how);
	if (reply->failure)
		return text_one_line(reply->failure->text);
	if (status / 100 == 2)
		return NULL;
	return text_format("it answers %d%s", (int)status,
			   status / 100 == 3 ? ", and no redirect is followed" : "");
}

static void on_reply(const struct worker_reply *reply, void *context)
{
	struct sender *sender = context;
	owned(char) failure = describe_failure(reply);

	sender->worker = NULL;
	end_try(sender, failure);
}

/* The reconciler signs, so that the process which reads the answer never has the secret. */
static int add_signature(const char *secret_file, const char *body, struct strings *headers,
			 struct error *err)
{
	scoped(buffer) secret = { 0 };
	owned(hmac) hmac = NULL;

	if (hmac_read_secret(secret_file, &secret, err) < 0 || hmac_new(&secret, &hmac, err) < 0)
		return -1;
	hmac_add(hmac, body, strlen(body));

	owned(char) signature = hmac_sign(hmac);

	strings_addf(headers, "X-Hub-Signature-256: %s", signature);
	return 0;
}

static int post(struct sender *sender, const struct notification *notification, struct error *err)
{
	const struct notify_target *target = sender->target;
	owned(char) body = notification_body(notification, sender->outbox->host, target->format);
	scoped(strings) headers = { 0 };

	strings_add(&headers, "Content-Type: application/json");
	strings_addf(&headers, "X-Paddock-Event: %s", event_name(notification->event));
	strings_addf(&headers, "X-Paddock-Delivery: %s", notification->id);
	if (target->secret_file && add_signature(target->secret_file, body, &headers, err) < 0)
		return -1;

	owned(json) arguments = json_pack("{ss so ss}", "url", target->url, "headers",
					  json_from_strings(&headers), "body", body);

	sender->worker = worker_start(loop_events(sender->outbox->loop), WORKER_FORGE,
				      &(struct worker_request){ .kind = "notify",
								.arguments = arguments,
								.timeout_ms = TIMEOUT_MS,
								.reply_max = REPLY_MAX,
								.done = on_reply,
								.context = sender });
	return 0;
}

static void on_next(void *context)
{
	struct sender *sender = context;
	const struct notification *notification = first_for(sender);
	scoped(error) err = { 0 };

	if (sender->worker || !notification)
		return;
	text_set(&sender->sending, notification->id);
	if (post(sender, notification, &err) < 0)
		end_try(sender, err.text);
}

void outbox_add(struct outbox *outbox, struct notifications *news)
{
	struct notifications *queue = outbox->queue;

	list_each (notification, news) {
		notification->id = random_hex(ID_BYTES);
		list_each (sender, outbox)
			strings_add(&notification->targets, sender->id);
		*list_add(queue) = *notification;
	}
	news->count = 0;
	list_each (sender, outbox) {
		for (size_t i = 0; i + OUTBOX_MAX < queue->count; i++)
			drop(sender, &queue->items[i], "too many are waiting");
		alarm_set(&sender->next, backoff_left_ms(&sender->backoff));
	}
	remove_finished(queue);
	show_trouble(outbox);
}

static void forget_former_targets(struct outbox *outbox)
{
	size_t lost = 0;

	list_each (notification, outbox->queue) {
		struct strings kept = { 0 };

		list_each (sender, outbox)
			if (strings_contain(&notification->targets, sender->id))
				strings_add(&kept, sender->id);
		lost += kept.count < notification->targets.count;
		strings_release(&notification->targets);
		notification->targets = kept;
	}
	remove_finished(outbox->queue);
	if (lost == 0)
		return;
	log_warning("dropped %zu notification%s for targets that 'notify' no longer has", lost,
		    plural(lost));
	state_file_save(outbox->file, 0);
}

static char *id_of(const struct notify_target *target)
{
	owned(char) both = text_format("%d %s", (int)target->format, target->url);
	owned(char) digest = digest_text(both);

	return text_slice(digest, TARGET_ID_LENGTH);
}

struct outbox *outbox_new(struct loop *loop, const struct setup *setup, struct notifications *queue,
			  struct state_file *file)
{
	const struct notify_targets *targets = &setup->config->notify;
	struct outbox *outbox = xalloc(sizeof(*outbox));

	*outbox = (struct outbox){ loop, setup->settings.host, queue, file };
	for (size_t i = 0; i < targets->count; i++)
		*list_add(outbox) = (struct sender){ outbox, &targets->items[i], i + 1,
						     id_of(&targets->items[i]) };
	/* An alarm must not move, so these wait until the list has stopped growing. */
	list_each (sender, outbox) {
		alarm_init(&sender->next, loop_events(loop), on_next, sender);
		alarm_set(&sender->next, 0);
	}
	forget_former_targets(outbox);
	return outbox;
}

void outbox_free(struct outbox *outbox)
{
	list_each (sender, outbox) {
		worker_free(sender->worker);
		alarm_release(&sender->next);
		error_release(&sender->failure);
		free(sender->sending);
		free(sender->id);
	}
	free(outbox->items);
	free(outbox);
}
