#include "helpers/forwarder/forwarder.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/log.h"
#include "supervision/activity.h"
#include "supervision/traffic.h"

enum {
	CONNECTIONS_MAX = 4096, /* more wait in the listeners' queues */
	HELD_MAX = 1024,	/* more are declined at once */
	EVENTS_MAX = 256,
	/*
	 * No event says that a file has changed, since inotify allows a user too few instances. So
	 * the files are read again at these intervals, but only while there are connections.
	 */
	REVIEW_MS = 100,
	REVIEW_WHILE_HOLDING_MS = 5,
	/* A server's queue of connections may be short, so held ones are let go a few at a time. */
	RELEASED_PER_REVIEW = 4,
	LOG_PAUSE_MS = 10000,
};

/* Listeners have no `struct end`, so their events point to nothing. */
static int set_accepting(struct forwarder *forwarder, bool accepting)
{
	struct epoll_event event = { EPOLLIN };

	for (int i = 0; accepting != forwarder->accepting && i < forwarder->listeners; i++)
		if (epoll_ctl(forwarder->epoll, accepting ? EPOLL_CTL_ADD : EPOLL_CTL_DEL,
			      FIRST_LISTENER + i, &event) < 0)
			return -1;
	forwarder->accepting = accepting;
	return 0;
}

int forwarder_open(struct forwarder *forwarder, struct error *err)
{
	forwarder->activity = -1;
	forwarder->epoll = epoll_create1(0);
	for (int i = 0; i < forwarder->listeners; i++)
		if (fcntl(FIRST_LISTENER + i, F_SETFL, O_NONBLOCK) < 0)
			return error_errno(err, "cannot use the sockets");
	return set_accepting(forwarder, true) < 0 ? error_errno(err, "cannot watch the sockets") :
						    0;
}

/*
 * Connections from inside neither keep a stack awake nor wait for it, since its services make them.
 */
static void refresh(struct forwarder *forwarder)
{
	bool was_idle = forwarder->activity < 0;

	if (was_idle && !forwarder->backends.internal)
		forwarder->activity = activity_begin(TRAFFIC_MOUNT);
	if (forwarder->activity >= 0 && (was_idle || forwarder->asleep))
		forwarder->asleep = activity_is_asleep(TRAFFIC_MOUNT);
	backends_refresh(&forwarder->backends);
}

static void decline(struct forwarder *forwarder, struct connection *connection)
{
	connection_decline(connection);
	forwarder->declined++;
}

static const char *why_declined(const struct forwarder *forwarder)
{
	if (forwarder->backends.link)
		return "the link's target is down, or does not allow it";
	return forwarder->asleep ? "the stack did not wake in time" :
				   "no instance was ready in time";
}

static void log_declined(struct forwarder *forwarder)
{
	bool is_last_chance = forwarder->connections.count == 0;

	if (!forwarder->declined ||
	    (clock_left_ms(forwarder->quiet_until_ms) > 0 && !is_last_chance))
		return;
	log_info("paddock: declined %zu connection%s, since %s", forwarder->declined,
		 forwarder->declined == 1 ? "" : "s", why_declined(forwarder));
	forwarder->declined = 0;
	forwarder->quiet_until_ms = clock_monotonic_ms() + LOG_PAUSE_MS;
}

static void note_held(struct forwarder *forwarder)
{
	forwarder->held++;
	forwarder->review_ms = MIN(forwarder->review_ms,
				   clock_monotonic_ms() + REVIEW_WHILE_HOLDING_MS);
}

static void accept_client(struct forwarder *forwarder, int listener)
{
	int client = accept4(listener, NULL, NULL, SOCK_NONBLOCK);

	/*
	 * Out of descriptors or memory, the listener would stay readable and the loop would spin.
	 */
	if (client < 0 && errno != EAGAIN && errno != ECONNABORTED)
		clock_sleep_ms(REVIEW_WHILE_HOLDING_MS);
	if (client < 0)
		return;

	struct connection *connection = connection_new(forwarder->epoll, client);

	if (forwarder->connections.count == 0)
		forwarder->review_ms = clock_monotonic_ms() + REVIEW_MS;
	*list_add(&forwarder->connections) = connection;
	refresh(forwarder);
	if (!forwarder->asleep)
		connection_dial(connection, &forwarder->backends);
	if (connection->stage == STAGE_HELD && forwarder->held >= HELD_MAX)
		decline(forwarder, connection);
	else if (connection->stage == STAGE_HELD)
		note_held(forwarder);
}

/* Returns whether the connection has been given to an instance. */
static bool review_held(struct forwarder *forwarder, struct connection *connection, bool may_dial)
{
	int64_t deadline_ms = connection->since_ms + forwarder->backends.route.hold_s * 1000;

	if (may_dial && !forwarder->asleep)
		connection_dial(connection, &forwarder->backends);
	if (connection->stage != STAGE_HELD)
		return true;
	if (may_dial && clock_left_ms(deadline_ms) == 0)
		decline(forwarder, connection);
	else
		note_held(forwarder);
	return false;
}

static void review(struct forwarder *forwarder)
{
	struct backends *backends = &forwarder->backends;
	size_t released = 0;

	refresh(forwarder);
	forwarder->held = 0;
	forwarder->review_ms = clock_monotonic_ms() + REVIEW_MS;

	bool any_ready = backends_have_any_ready(backends);

	list_each (item, &forwarder->connections) {
		struct connection *connection = *item;
		struct backend *backend = connection->backend;

		connection_expire(connection);
		if (connection->stage != STAGE_OVER && backend &&
		    backends_is_retired(backends, backend) &&
		    connection_drain(connection, any_ready))
			backend->needed = true;
		if (connection->stage == STAGE_HELD)
			released += review_held(forwarder, connection,
						released < RELEASED_PER_REVIEW);
	}
	backends_release_unneeded(backends);
}

static void drop_finished(struct forwarder *forwarder)
{
	size_t kept = 0;

	list_each (connection, &forwarder->connections)
		if ((*connection)->stage == STAGE_OVER)
			connection_free(*connection);
		else
			forwarder->connections.items[kept++] = *connection;
	forwarder->connections.count = kept;
	if (kept == 0)
		activity_end(&forwarder->activity);
}

/* Returns whether the connection is over. */
static bool handle(struct forwarder *forwarder, const struct end *end)
{
	if (!end) {
		for (int i = 0; i < forwarder->listeners; i++)
			accept_client(forwarder, FIRST_LISTENER + i);
		return false;
	}
	connection_advance(end->connection, end);
	if (end->connection->stage == STAGE_HELD)
		note_held(forwarder);
	return end->connection->stage == STAGE_OVER;
}

int forwarder_serve_once(struct forwarder *forwarder, const sigset_t *allowed, struct error *err)
{
	struct epoll_event events[EVENTS_MAX];
	int timeout_ms = forwarder->connections.count > 0 ? clock_left_ms(forwarder->review_ms) :
							    -1;
	int count = epoll_pwait(forwarder->epoll, events, EVENTS_MAX, timeout_ms, allowed);
	bool any_over = false;

	if (count < 0 && errno != EINTR)
		return error_errno(err, "cannot wait for connections");
	for (int i = 0; i < count; i++)
		any_over = handle(forwarder, events[i].data.ptr) || any_over;
	if (timeout_ms == 0)
		review(forwarder);
	if (timeout_ms == 0 || any_over)
		drop_finished(forwarder);
	log_declined(forwarder);
	if (set_accepting(forwarder, forwarder->connections.count < CONNECTIONS_MAX) < 0)
		return error_errno(err, "cannot watch the sockets");
	return 0;
}
