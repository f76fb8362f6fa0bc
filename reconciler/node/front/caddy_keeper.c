#include "node/front/caddy_keeper.h"

#include "base/failpoint.h"
#include "base/text.h"
#include "loop/alarm.h"
#include "loop/backoff.h"
#include "node/front/caddy_paths.h"
#include "node/front/caddy_unit.h"
#include "node/systemd/manager.h"
#include "worker/worker.h"

enum {
	WORKER_TIMEOUT_MS = 3 * 60 * 1000,
	/* Longer than the unit's RestartSec=, so that one crash is over before it is looked at. */
	SETTLE_MS = 1500,
	RETRY_MAX_MS = 30 * 1000,
	WILDCARD_MS = 60 * 1000,
};

struct caddy_keeper {
	struct loop *loop;
	const char *data_dir;
	const struct config *config;
	bool has_begun;
	struct host *host;    /* NULL while systemd is out of reach */
	sd_bus_slot *signals; /* of that host's bus */
	struct worker *worker;
	bool has_changed; /* the unit has, since the last worker started */
	/* Workers are numbered from 1. `awaited` is the last one whose result somebody waits for.
	 */
	uint64_t started, ended, awaited;
	struct alarm next;
	struct backoff backoff;
	struct error failure;
};

static void plan_next(struct caddy_keeper *keeper)
{
	if (keeper->awaited > keeper->ended) {
		alarm_set(&keeper->next, 0);
		return;
	}
	if (keeper->failure.text) {
		backoff_fail(&keeper->backoff);
		alarm_set(&keeper->next, MIN(keeper->backoff.wait_ms, RETRY_MAX_MS));
		return;
	}
	keeper->backoff = (struct backoff){ 0 };
	if (keeper->has_changed)
		alarm_set(&keeper->next, SETTLE_MS);
	else if (keeper->config->front.wildcard.cert_file)
		alarm_set(&keeper->next, failpoint_number("front.wildcard-ms", WILDCARD_MS));
}

static void on_done(const struct worker_reply *reply, void *context)
{
	struct caddy_keeper *keeper = context;

	keeper->worker = NULL;
	keeper->ended = keeper->started;
	error_release(&keeper->failure);
	if (reply->failure) {
		keeper->failure = *reply->failure;
		*reply->failure = (struct error){ 0 };
	}
	if (reply->ending != WORKER_REPLIED)
		error_fill_context(&keeper->failure, "cannot look after the front's Caddy");
	plan_next(keeper);
	loop_wake(keeper->loop);
}

/* A host that has no front, and had none, starts no worker. */
static bool has_work(const struct caddy_keeper *keeper)
{
	if (!keeper->has_begun || !keeper->host)
		return false;

	owned(char) directory = host_path(keeper->host, CADDY_DIRECTORY);

	return keeper->config->front.on || file_exists(directory);
}

static void on_next(void *context)
{
	struct caddy_keeper *keeper = context;

	if (keeper->worker || !has_work(keeper))
		return;

	owned(json) arguments = caddy_unit_arguments(keeper->data_dir, keeper->config);
	const struct worker_request request = { .kind = CADDY_REQUEST,
						.arguments = arguments,
						.timeout_ms = WORKER_TIMEOUT_MS,
						.done = on_done,
						.context = keeper };

	keeper->has_changed = false;
	keeper->started++;
	keeper->worker = worker_start(loop_events(keeper->loop), WORKER_NODE, &request);
}

static int on_signal(sd_bus_message *signal, void *context, sd_bus_error *unused UNUSED)
{
	struct caddy_keeper *keeper = context;
	const char *path = sd_bus_message_get_path(signal);
	owned(char) unit = NULL;

	if (keeper->has_changed || !path ||
	    sd_bus_path_decode(path, SYSTEMD_UNIT_PATH, &unit) <= 0 ||
	    !text_equal(unit, CADDY_UNIT))
		return 0;
	keeper->has_changed = true;
	if (!keeper->failure.text && keeper->awaited <= keeper->ended)
		alarm_set(&keeper->next, SETTLE_MS);
	return 0;
}

struct caddy_keeper *caddy_keeper_new(struct loop *loop, const char *data_dir,
				      const struct config *config)
{
	struct caddy_keeper *keeper = xalloc(sizeof(*keeper));

	*keeper = (struct caddy_keeper){ loop, data_dir, config };
	alarm_init(&keeper->next, loop_events(loop), on_next, keeper);
	return keeper;
}

void caddy_keeper_free(struct caddy_keeper *keeper)
{
	worker_free(keeper->worker);
	sd_bus_slot_unref(keeper->signals);
	alarm_release(&keeper->next);
	error_release(&keeper->failure);
	free(keeper);
}

void caddy_keeper_begin(struct caddy_keeper *keeper)
{
	if (!keeper->has_begun)
		alarm_set(&keeper->next, 0);
	keeper->has_begun = true;
}

/* A worker that is under way may have looked too early, so this waits for the one after it. */
static void await_next(struct caddy_keeper *keeper)
{
	keeper->awaited = keeper->started + 1;
	alarm_set(&keeper->next, 0);
}

void caddy_keeper_set_host(struct caddy_keeper *keeper, struct host *host)
{
	worker_free(take(keeper->worker));
	sd_bus_slot_unref(take(keeper->signals));
	keeper->host = host;
	if (!host)
		return;
	if (keeper->config->front.on &&
	    sd_bus_add_filter(host_bus(host), &keeper->signals, on_signal, keeper) < 0)
		out_of_memory();
	await_next(keeper);
}

void caddy_keeper_hurry(struct caddy_keeper *keeper)
{
	if (keeper->failure.text || keeper->has_changed)
		await_next(keeper);
	else if (keeper->worker)
		keeper->awaited = MAX(keeper->awaited, keeper->started);
}

bool caddy_keeper_is_settled(const struct caddy_keeper *keeper)
{
	return keeper->awaited <= keeper->ended || (!keeper->worker && !has_work(keeper));
}

const struct error *caddy_keeper_failure(const struct caddy_keeper *keeper)
{
	return keeper->failure.text ? &keeper->failure : NULL;
}
