#include "routes/events/feed.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "loop/alarm.h"
#include "routes/events/changes.h"
#include "routes/events/event_socket.h"
#include "routes/git_access.h"
#include "routes/handlers.h"

enum {
	LISTENERS_MAX = 128,
	LISTENERS_EACH = 16, /* for one caller */

	CHECK_INTERVAL_MS = 1000,  /* for callers whose key or session has ended */
	KEEP_ALIVE_MS = 15 * 1000, /* well within the timeouts of proxies */
	STALL_MS = 20 * 1000,
	SPACE_INTERVAL_MS = 30 * 1000,
	LINGER_MS = 500,
};

/* The wait after a round grows with the time that it took, which bounds its share of the loop. */
enum {
	REST_MIN_MS = 100,
	REST_FACTOR = 10,
	REST_MAX_MS = 2000,
	IDLE_FACTOR = 5, /* without a pass, the next round waits this many times as long */
};

struct listener {
	struct event_feed *feed;
	const struct caller *caller;
	struct reply reply;
	struct event_socket *socket;
	json_t *shown; /* the status as their events have told it; NULL before the first */
	char *tip;     /* likewise, of the trail */
};

struct event_feed {
	const struct route_parts *parts;
	struct listener **items;
	size_t count;
	json_t *status; /* of the last round; NULL while nobody listens */
	struct alarm alarm;
	int64_t rested_ms; /* when the next round may come */
	int64_t due_ms;	   /* when it is to come */
	int64_t space_due_ms;
};

static void remove_listener(void *context)
{
	struct listener *listener = context;
	struct event_feed *feed = listener->feed;
	size_t at = 0;

	while (feed->items[at] != listener)
		at++;
	feed->items[at] = feed->items[--feed->count];
	event_socket_free(listener->socket);
	/* The client does not get this. It only ends the call. */
	reply_result(&listener->reply, json_object());
	json_decref(listener->shown);
	free(listener->tip);
	free(listener);
	if (feed->count > 0)
		return;
	json_decref(take(feed->status));
	alarm_clear(&feed->alarm);
}

static void send_end(const struct listener *listener, const char *why)
{
	owned(json) data = json_pack("{so}", "error", json_text(why));
	scoped(buffer) event = { 0 };

	event_add(&event, "end", data);
	event_socket_send(listener->socket, &event);
}

/* Ends the listener's stream, or keeps it open. */
static void check_listener(struct listener *listener)
{
	struct event_socket *socket = listener->socket;
	scoped(buffer) comment = { 0 };
	scoped(error) ended = { 0 };

	if (caller_confirm(listener->feed->parts, listener->caller, &ended) < 0) {
		send_end(listener, ended.text);
		remove_listener(listener);
	} else if (event_socket_is_behind(socket)) {
		if (event_socket_quiet_ms(socket) > failpoint_number("events.stall-ms", STALL_MS))
			remove_listener(listener);
	} else if (event_socket_quiet_ms(socket) >
		   failpoint_number("events.keep-alive-ms", KEEP_ALIVE_MS)) {
		buffer_add_text(&comment, ":\n\n");
		event_socket_send(socket, &comment);
	}
}

static void update_status(struct event_feed *feed)
{
	owned(json) before = feed->status;

	feed->status = status_without_use(&feed->parts->status);
	changes_share(before, feed->status);
	/* The free space is never the same twice, and would make an event of every round. */
	if (before && clock_left_ms(feed->space_due_ms) > 0)
		json_object_set(feed->status, "storage", json_object_get(before, "storage"));
	else
		feed->space_due_ms = clock_monotonic_ms() + SPACE_INTERVAL_MS;
}

static void add_trail(struct listener *listener, struct buffer *events)
{
	const char *tip = trail_tip(ledger_trail(listener->feed->parts->ledger));

	if (listener->shown && caller_reads_git(listener->caller) &&
	    !text_equal(tip, listener->tip)) {
		owned(json) data = json_pack("{so}", "tip", json_text(tip));

		event_add(events, "trail", data);
	}
	text_set(&listener->tip, tip);
}

static void update_listener(struct listener *listener, json_t *texts)
{
	const struct event_feed *feed = listener->feed;
	json_t *view = caller_view(feed->parts, listener->caller, feed->status);
	scoped(buffer) events = { 0 };

	changes_add(&events, listener->shown, view, texts);
	add_trail(listener, &events);
	event_socket_send(listener->socket, &events);
	json_decref(listener->shown);
	listener->shown = view;
}

static void make_round(struct event_feed *feed)
{
	int64_t began_ms = clock_monotonic_ms();
	json_t *texts = json_object();

	update_status(feed);
	list_each (listener, feed)
		if (!event_socket_is_behind((*listener)->socket))
			update_listener(*listener, texts);
	json_decref(texts);

	int64_t now_ms = clock_monotonic_ms();
	int64_t rest_ms = MIN(MAX(REST_FACTOR * (now_ms - began_ms), REST_MIN_MS), REST_MAX_MS);

	feed->rested_ms = now_ms + rest_ms;
	feed->due_ms = now_ms + IDLE_FACTOR * rest_ms;
}

static void set_alarm(struct event_feed *feed)
{
	alarm_set(&feed->alarm, MIN(clock_left_ms(feed->due_ms), CHECK_INTERVAL_MS));
}

/* The callers are checked right before each round, so none is sent anything after their end. */
static void on_alarm(void *context)
{
	struct event_feed *feed = context;

	for (size_t i = feed->count; i-- > 0;)
		check_listener(feed->items[i]);
	if (feed->count == 0)
		return;
	if (clock_left_ms(feed->due_ms) == 0)
		make_round(feed);
	set_alarm(feed);
}

void event_feed_pass(struct event_feed *feed)
{
	if (feed->count == 0)
		return;
	feed->due_ms = feed->rested_ms;
	set_alarm(feed);
}

static int check_room(const struct event_feed *feed, const char *actor, struct error *err)
{
	size_t own = 0;

	list_each (listener, feed)
		own += text_equal((*listener)->caller->actor, actor);
	if (own < LISTENERS_EACH && feed->count < LISTENERS_MAX)
		return 0;
	error_set(err, FAULT_TRANSIENT, "too many streams of events are open");
	return error_hint(err, "one caller may have %d at once, and all together %d",
			  LISTENERS_EACH, LISTENERS_MAX);
}

int get_events(const struct call *call, struct error *err)
{
	struct event_feed *feed = call->parts->event_feed;
	int far_end = -1;

	if (check_room(feed, call->actor, err) < 0)
		return -1;

	struct listener *listener = xalloc(sizeof(*listener));

	*listener = (struct listener){ feed, call->caller, call->reply };
	if (event_socket_new(loop_events(call->parts->loop), remove_listener, listener,
			     &listener->socket, &far_end, err) < 0) {
		free(listener);
		return -1;
	}
	*list_add(feed) = listener;
	call->open_stream(call->reply.context, far_end);
	event_feed_pass(feed);
	return 0;
}

struct event_feed *event_feed_new(const struct route_parts *parts)
{
	struct event_feed *feed = xalloc(sizeof(*feed));

	feed->parts = parts;
	alarm_init(&feed->alarm, loop_events(parts->loop), on_alarm, feed);
	return feed;
}

/* paddock-api ends with the reconciler, so it is first given time to pass the last event on. */
void event_feed_free(struct event_feed *feed)
{
	int64_t deadline_ms = clock_monotonic_ms() + LINGER_MS;

	list_each (listener, feed)
		send_end(*listener, "the reconciler is stopping");
	for (size_t left = feed->count; left > 0; left--) {
		event_socket_linger(feed->items[left - 1]->socket, deadline_ms);
		remove_listener(feed->items[left - 1]);
	}
	alarm_release(&feed->alarm);
	free(feed->items);
	free(feed);
}
