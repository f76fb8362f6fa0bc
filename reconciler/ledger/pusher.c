#include "ledger/pusher.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "worker/subprocess.h"

enum {
	PUSH_TIMEOUT_MS = 2 * 60 * 1000,
	/* What forges ask of one repository. */
	PUSHES_PER_WINDOW = 6,
	WINDOW_MS = 60 * 1000,
	BACK_OFF_MAX_MS = 60 * 1000,
	/* A push takes time from the operations under way, and most of them end within this. */
	COURTESY_MS = 500,
};

struct publisher {
	struct daemon *daemon;
	struct alarm later, retry;
	struct trail_standing standing;

	struct subprocess *child;
	bool retrying; /* the push goes on with another child shortly */
	char *pushing; /* the commit that the child pushes */
	uint64_t requested, serving, served;

	int64_t behind_since_ms; /* or 0 */
	unsigned failures;
	size_t pushes;
	int64_t pushed_at_ms[PUSHES_PER_WINDOW]; /* the last ones, as a ring */
};

uint64_t publisher_request(struct publisher *publisher)
{
	loop_wake(publisher->daemon->loop);
	return ++publisher->requested;
}

bool publisher_has_served(const struct publisher *publisher, uint64_t ticket)
{
	return publisher->served >= ticket;
}

size_t publisher_backlog(const struct publisher *publisher)
{
	return publisher->standing.backlog;
}

static void finish(struct publisher *publisher, struct error *failure)
{
	struct daemon *daemon = publisher->daemon;

	if (failure)
		error_wrap(failure, "cannot push %s", trail_branch(ledger_trail(daemon->ledger)));
	publisher->failures = failure ? publisher->failures + 1 : 0;
	publisher->served = publisher->serving;
	publisher->behind_since_ms = 0;
	loop_set_trouble(daemon->loop, TROUBLE_PUSH, failure);
}

static void on_pushed(const struct subprocess_end *end, void *context)
{
	struct publisher *publisher = context;
	struct daemon *daemon = publisher->daemon;
	scoped(error) err = { 0 };

	publisher->child = NULL;
	publisher->retrying = !end->ok &&
			      remote_take_retry(&daemon->setup->remote, end->complaints);
	if (publisher->retrying) {
		alarm_set(&publisher->retry, REMOTE_RETRY_MS);
		return;
	}
	if (end->ok)
		trail_pushed(ledger_trail(daemon->ledger), publisher->pushing, &err);
	else
		subprocess_explain_git(end, &daemon->setup->remote, &err);
	finish(publisher, err.text ? &err : NULL);
	loop_wake(daemon->loop);
}

static void run_git(struct publisher *publisher)
{
	struct daemon *daemon = publisher->daemon;
	const struct trail *trail = ledger_trail(daemon->ledger);
	const struct subprocess_options options = {
		.timeout_ms = PUSH_TIMEOUT_MS,
		.ended = on_pushed,
		.context = publisher,
	};
	scoped(process) command = { 0 };
	scoped(error) err = { 0 };

	publisher->retrying = false;
	remote_push_command(&daemon->setup->remote, publisher->pushing, trail_branch(trail),
			    &command);
	if (subprocess_start(loop_events(daemon->loop), &command, &options, &publisher->child,
			     &err) < 0) {
		finish(publisher, &err);
		loop_wake(daemon->loop);
	}
}

static void on_retry(void *context)
{
	run_git(context);
}

static void push(struct publisher *publisher)
{
	publisher->pushed_at_ms[publisher->pushes++ % PUSHES_PER_WINDOW] = clock_monotonic_ms();
	text_set(&publisher->pushing, trail_tip(ledger_trail(publisher->daemon->ledger)));
	run_git(publisher);
}

/* How long ago the push `back` pushes before the next one started; for ever if there was none. */
static int64_t age_ms(const struct publisher *publisher, size_t back)
{
	if (publisher->pushes < back)
		return INT32_MAX;
	return clock_monotonic_ms() -
	       publisher->pushed_at_ms[(publisher->pushes - back) % PUSHES_PER_WINDOW];
}

static int64_t time_to_wait_ms(const struct publisher *publisher)
{
	bool awaited = publisher->requested > publisher->served;
	int64_t wait_ms = 0;

	if (publisher->failures > 0 && !awaited)
		wait_ms = MIN(500 << MIN(publisher->failures, 10U), BACK_OFF_MAX_MS) -
			  age_ms(publisher, 1);
	if (ledger_has_open_operations(publisher->daemon->ledger) && !awaited)
		wait_ms = MAX(wait_ms, clock_left_ms(publisher->behind_since_ms + COURTESY_MS));
	if (publisher->daemon->setup->remote.local)
		return wait_ms;
	/* Pushes that nobody waits for go at half the rate, to leave room for those of `sync`. */
	if (!awaited)
		wait_ms = MAX(wait_ms, 2 * WINDOW_MS / PUSHES_PER_WINDOW - age_ms(publisher, 1));
	return MAX(wait_ms, WINDOW_MS - age_ms(publisher, PUSHES_PER_WINDOW));
}

static int compare(struct publisher *publisher, struct error *err)
{
	if (trail_compare(ledger_trail(publisher->daemon->ledger), &publisher->standing, err) < 0)
		return -1;
	if (publisher->standing.shrunk)
		log_warning("the remote's copy of %s has lost commits; they are pushed again",
			    trail_branch(ledger_trail(publisher->daemon->ledger)));
	if (!publisher->standing.foreign)
		return 0;
	error_set(err, FAULT_INPUT, "the remote's copy has commits that this host did not write");
	return error_hint(err, "they are never obeyed or overwritten; rename or delete that branch "
			       "on the remote, and this host's trail is pushed in its place");
}

void publisher_pass(struct publisher *publisher)
{
	scoped(error) err = { 0 };

	if (publisher->child || publisher->retrying)
		return;
	publisher->serving = publisher->requested;
	if (compare(publisher, &err) < 0 || publisher->standing.backlog == 0) {
		finish(publisher, err.text ? &err : NULL);
		return;
	}
	if (!publisher->behind_since_ms)
		publisher->behind_since_ms = clock_monotonic_ms();

	int64_t wait_ms = time_to_wait_ms(publisher);

	if (wait_ms > 0)
		alarm_set(&publisher->later, wait_ms);
	else
		push(publisher);
}

static void on_later(void *context)
{
	loop_wake(((struct daemon *)context)->loop);
}

struct publisher *publisher_new(struct daemon *daemon)
{
	struct publisher *publisher = xalloc(sizeof(*publisher));

	publisher->daemon = daemon;
	alarm_init(&publisher->later, loop_events(daemon->loop), on_later, daemon);
	alarm_init(&publisher->retry, loop_events(daemon->loop), on_retry, publisher);
	return publisher;
}

void publisher_free(struct publisher *publisher)
{
	/* A lock left in a local repository would refuse every later push. */
	subprocess_terminate(publisher->child);
	alarm_release(&publisher->later);
	alarm_release(&publisher->retry);
	free(publisher->pushing);
	free(publisher);
}
