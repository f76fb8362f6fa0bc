#include "ledger/pusher.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "git/remote_errors.h"
#include "ledger/remote_failure.h"
#include "loop/alarm.h"
#include "worker/subprocess.h"

enum {
	PUSH_TIMEOUT_MS = 2 * 60 * 1000,
	/* The rate of pushes to one repository that forges ask clients to keep to. */
	PUSHES_PER_WINDOW = 6,
	WINDOW_MS = 60 * 1000,
	BACK_OFF_MAX_MS = 60 * 1000,
	/* A push takes time from the operations under way, and most of them end within this. */
	OPERATIONS_FIRST_MS = 500,
	LAST_PUSH_MS = 2000,
};

struct pusher {
	struct loop *loop;
	struct setup *setup;
	const struct ledger *ledger;
	struct alarm later, retry;
	struct trail_comparison comparison;

	struct subprocess *git;
	bool retrying; /* the push goes on with another git shortly */
	char *pushing; /* the commit that the git pushes */
	/* The newest ticket: handed out, covered by this push, and covered by an ended push. */
	uint64_t requested, serving, served;

	int64_t behind_since_ms; /* since when there has been a backlog, or 0 */
	unsigned failures;
	size_t pushes;
	int64_t pushed_at_ms[PUSHES_PER_WINDOW]; /* the last ones, as a ring */
};

uint64_t pusher_request(struct pusher *pusher)
{
	loop_wake(pusher->loop);
	return ++pusher->requested;
}

bool pusher_has_served(const struct pusher *pusher, uint64_t ticket)
{
	return pusher->served >= ticket;
}

size_t pusher_backlog(const struct pusher *pusher)
{
	return pusher->comparison.backlog;
}

static void finish(struct pusher *pusher, struct error *failure)
{
	if (failure)
		error_wrap(failure, "cannot push %s", trail_branch(ledger_trail(pusher->ledger)));
	pusher->failures = failure ? pusher->failures + 1 : 0;
	pusher->served = pusher->serving;
	pusher->behind_since_ms = 0;
	loop_set_trouble(pusher->loop, TROUBLE_PUSH, failure);
}

static void on_pushed(const struct subprocess_end *end, void *context)
{
	struct pusher *pusher = context;
	scoped(error) err = { 0 };

	pusher->git = NULL;
	pusher->retrying = !end->ok && remote_take_retry(&pusher->setup->remote, end->stderr_text);
	if (pusher->retrying) {
		alarm_set(&pusher->retry, REMOTE_RETRY_MS);
		return;
	}
	if (end->ok)
		trail_pushed(ledger_trail(pusher->ledger), pusher->pushing, &err);
	else
		remote_failure_explain(end, &pusher->setup->remote, &err);
	finish(pusher, err.text ? &err : NULL);
	loop_wake(pusher->loop);
}

static void run_git(struct pusher *pusher)
{
	const struct trail *trail = ledger_trail(pusher->ledger);
	const struct subprocess_options options = {
		.timeout_ms = PUSH_TIMEOUT_MS,
		.ended = on_pushed,
		.context = pusher,
	};
	scoped(process) command = { 0 };
	scoped(error) err = { 0 };

	pusher->retrying = false;
	remote_push_command(&pusher->setup->remote, pusher->pushing, trail_branch(trail), &command);
	if (subprocess_start(loop_events(pusher->loop), &command, &options, &pusher->git, &err) <
	    0) {
		finish(pusher, &err);
		loop_wake(pusher->loop);
	}
}

static void on_retry(void *context)
{
	run_git(context);
}

static void push(struct pusher *pusher)
{
	pusher->pushed_at_ms[pusher->pushes++ % PUSHES_PER_WINDOW] = clock_monotonic_ms();
	text_set(&pusher->pushing, trail_tip(ledger_trail(pusher->ledger)));
	run_git(pusher);
}

/* How long ago the push `back` pushes before the next one started; for ever if there was none. */
static int64_t age_ms(const struct pusher *pusher, size_t back)
{
	if (pusher->pushes < back)
		return INT32_MAX;
	return clock_monotonic_ms() -
	       pusher->pushed_at_ms[(pusher->pushes - back) % PUSHES_PER_WINDOW];
}

static int64_t time_to_wait_ms(const struct pusher *pusher)
{
	bool awaited = pusher->requested > pusher->served;
	int64_t wait_ms = 0;

	if (pusher->failures > 0 && !awaited)
		wait_ms = MIN(500 << MIN(pusher->failures, 10U), BACK_OFF_MAX_MS) -
			  age_ms(pusher, 1);
	if (ledger_has_open_operations(pusher->ledger) && !awaited)
		wait_ms = MAX(wait_ms,
			      clock_left_ms(pusher->behind_since_ms + OPERATIONS_FIRST_MS));
	if (pusher->setup->remote.local)
		return wait_ms;
	/* Pushes that nobody waits for go at half the rate, to leave room for those of `sync`. */
	if (!awaited)
		wait_ms = MAX(wait_ms, 2 * WINDOW_MS / PUSHES_PER_WINDOW - age_ms(pusher, 1));
	return MAX(wait_ms, WINDOW_MS - age_ms(pusher, PUSHES_PER_WINDOW));
}

static int compare(struct pusher *pusher, struct error *err)
{
	if (trail_compare(ledger_trail(pusher->ledger), &pusher->comparison, err) < 0)
		return -1;
	if (pusher->comparison.shrunk)
		log_warning("the remote's copy of %s has lost commits; they are pushed again",
			    trail_branch(ledger_trail(pusher->ledger)));
	if (!pusher->comparison.foreign)
		return 0;
	error_set(err, FAULT_INPUT, "the remote's copy has commits that this host did not write");
	return error_hint(err, "they are never obeyed or overwritten; rename or delete that branch "
			       "on the remote, and this host's trail is pushed in its place");
}

void pusher_pass(struct pusher *pusher)
{
	scoped(error) err = { 0 };

	if (pusher->git || pusher->retrying)
		return;
	pusher->serving = pusher->requested;
	if (compare(pusher, &err) < 0 || pusher->comparison.backlog == 0) {
		finish(pusher, err.text ? &err : NULL);
		return;
	}
	if (!pusher->behind_since_ms)
		pusher->behind_since_ms = clock_monotonic_ms();

	int64_t wait_ms = time_to_wait_ms(pusher);

	if (wait_ms > 0)
		alarm_set(&pusher->later, wait_ms);
	else
		push(pusher);
}

static void on_later(void *context)
{
	loop_wake(context);
}

struct pusher *pusher_new(struct loop *loop, struct setup *setup, const struct ledger *ledger)
{
	struct pusher *pusher = xalloc(sizeof(*pusher));

	*pusher = (struct pusher){ loop, setup, ledger };
	alarm_init(&pusher->later, loop_events(pusher->loop), on_later, loop);
	alarm_init(&pusher->retry, loop_events(pusher->loop), on_retry, pusher);
	return pusher;
}

void pusher_free(struct pusher *pusher)
{
	/*
	 * A lock left in a local repository would refuse every later push. git leaves one even on
	 * SIGTERM if that comes just as it takes the lock, so it is first given time to finish.
	 */
	if (pusher->git && pusher->setup->remote.local)
		subprocess_linger(pusher->git, clock_monotonic_ms() + LAST_PUSH_MS);
	subprocess_terminate(pusher->git);
	alarm_release(&pusher->later);
	alarm_release(&pusher->retry);
	free(pusher->pushing);
	free(pusher);
}
