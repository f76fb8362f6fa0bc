#include "daemon/daemon.h"

#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "daemon/collector.h"
#include "daemon/deputies.h"
#include "daemon/disk_monitor.h"
#include "daemon/envoy.h"
#include "daemon/follower.h"
#include "daemon/home.h"
#include "daemon/lender.h"
#include "daemon/packer.h"
#include "daemon/publisher.h"
#include "daemon/queue.h"
#include "daemon/reporter.h"
#include "daemon/requests.h"
#include "daemon/reserve.h"
#include "daemon/reviews.h"
#include "daemon/runs.h"
#include "daemon/session.h"
#include "daemon/sweeper.h"
#include "daemon/sync.h"
#include "daemon/vigil.h"
#include "model/layout.h"
#include "runtime/slices.h"
#include "runtime/stop_order.h"
#include "runtime/watch.h"
#include "source/source.h"
#include "storage/expected.h"

enum { RECONNECT_MS = 2000 };

void reply_result(const struct reply *reply, json_t *result)
{
	if (reply->send)
		reply->send(reply->context, result, NULL);
	json_decref(result);
}

void reply_error(const struct reply *reply, const struct error *err)
{
	if (reply->send)
		reply->send(reply->context, NULL, err);
}

void reply_stopping(const struct reply *reply)
{
	reply_error(reply, &(struct error){ .text = "the reconciler is stopping" });
}

void daemon_wake(struct daemon *daemon)
{
	alarm_set(&daemon->pass, 0);
}

struct situation daemon_situation(const struct daemon *daemon)
{
	return (struct situation){
		.desired = daemon->desired,
		.last_fetched = daemon->first_fetch.before,
		.awaits_git = daemon->first_fetch.awaited,
		.records = &daemon->ledger->records,
		.observed = daemon->watch ? watch_observed(daemon->watch) : NULL,
		.leftovers = &daemon->leftovers,
		.storage_faults = &daemon->storage_faults,
		.limits = &daemon->config->limits,
		.host_children = &daemon->config->children,
		.keep_removed_s = daemon->config->keep_removed_s,
		.now = clock_now(),
	};
}

int daemon_require_main(const struct daemon *daemon, struct error *err)
{
	if (daemon->desired)
		return 0;
	error_set(err, FAULT_PASSING, "the repository has not been read yet");
	return error_hint(err, "'paddock sync' waits for that, or says what is wrong");
}

int daemon_record(const struct daemon *daemon, const char *stack, const struct record **record,
		  struct error *err)
{
	scoped(strings) names = { 0 };

	*record = map_get(&daemon->ledger->records, stack);
	if (*record && !(*record)->removed)
		return 0;
	list_each (entry, &daemon->ledger->records)
		if (!((struct record *)entry->value)->removed)
			strings_add(&names, entry->key);

	const char *closest = text_closest(stack, (const char *const *)names.items, names.count);

	error_set(err, FAULT_MISSING, "there is no stack '%s'", stack);
	return closest ? error_hint(err, "did you mean '%s'?", closest) : -1;
}

void daemon_trouble(struct daemon *daemon, enum trouble trouble, struct error *err)
{
	struct error *current = &daemon->troubles[trouble];

	if (err && !text_equal(err->text, current->text))
		error_print(err, stderr);
	error_release(current);
	if (err) {
		*current = *err;
		*err = (struct error){ 0 };
	}
}

static void disconnect_runtime(struct daemon *daemon)
{
	if (daemon->watch)
		watch_free(take(daemon->watch));
	if (daemon->host)
		host_free(take(daemon->host));
}

static void on_observation(const char *stack UNUSED, void *context)
{
	daemon_wake(context);
}

static int connect_runtime(struct daemon *daemon, struct error *err)
{
	if (host_start(daemon->data_dir, daemon->config->runtime, &daemon->host, err) < 0 ||
	    slices_cap_host(daemon->host, &daemon->config->limits.capacity, err) < 0 ||
	    stop_order_adopt(daemon->host, &daemon->ledger->records, err) < 0 ||
	    watch_new(daemon->host, daemon->loop, on_observation, daemon, &daemon->watch, err) <
		    0) {
		disconnect_runtime(daemon);
		return -1;
	}
	return 0;
}

static void on_reconnect(void *context)
{
	struct daemon *daemon = context;
	scoped(error) err = { 0 };
	bool connected = connect_runtime(daemon, &err) == 0;

	daemon_trouble(daemon, TROUBLE_RUNTIME, connected ? NULL : &err);
	if (!connected)
		alarm_set(&daemon->reconnect, RECONNECT_MS);
	daemon_wake(daemon);
}

static void on_pass(void *context)
{
	struct daemon *daemon = context;

	if (daemon->watch && watch_lost(daemon->watch)) {
		log_warning("lost the connection to systemd");
		disconnect_runtime(daemon);
		alarm_set(&daemon->reconnect, 0);
	}
	first_fetch_pass(daemon);
	requests_pass(daemon->requests);
	/* Before, for the tokens that operations wait for; after, for the records that changed. */
	lender_pass(daemon->lender);
	queue_pass(daemon->queue);
	lender_pass(daemon->lender);
	vigils_pass(daemon->vigils);
	runs_pass(daemon->runs);
	collector_pass(daemon->collector);
	publisher_pass(daemon->publisher);
	syncs_pass(daemon->syncs);
	reporter_pass(daemon->reporter);
	packer_pass(daemon->packer);
}

static int open_loop(struct daemon *daemon, struct error *err)
{
	sigset_t stops;
	int code = sd_event_new(&daemon->loop);

	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	signal(SIGPIPE, SIG_IGN);
	/* Without a handler, a signal ends the loop. */
	if (code >= 0)
		code = sd_event_add_signal(daemon->loop, NULL, SIGTERM, NULL, NULL);
	if (code >= 0)
		code = sd_event_add_signal(daemon->loop, NULL, SIGINT, NULL, NULL);
	if (code < 0)
		return error_code(err, code, "cannot set up the event loop");
	alarm_init(&daemon->pass, daemon->loop, on_pass, daemon);
	alarm_init(&daemon->reconnect, daemon->loop, on_reconnect, daemon);
	return 0;
}

int daemon_new(const char *data_dir, const struct config *config, struct daemon **out,
	       struct error *err)
{
	owned(daemon) daemon = xalloc(sizeof(*daemon));
	owned(char) keys = layout_path(data_dir, LAYOUT_API_KEYS);

	daemon->data_dir = text_copy(data_dir);
	daemon->config = config;
	daemon->cache = source_cache_new();
	daemon->lock = -1;
	umask(022);
	if (home_claim(daemon, err) < 0 ||
	    ledger_open(data_dir, daemon->settings.host, &daemon->ledger, err) < 0 ||
	    keyring_open(keys, &daemon->keyring, err) < 0 || open_loop(daemon, err) < 0)
		return -1;
	/* A boot writes a few small files, and what expires after it may be what fills the disk. */
	reserve_give_up_some(data_dir);

	int connected = connect_runtime(daemon, err);

	expected_adopt_all(data_dir, &daemon->ledger->records);
	reserve_fill(data_dir);
	if (connected < 0)
		return -1;
	*out = take(daemon);
	return 0;
}

int daemon_run(struct daemon *daemon, struct error *err)
{
	daemon->envoy = envoy_new(daemon);
	daemon->reviews = reviews_new(daemon);
	daemon->requests = requests_new(daemon);
	daemon->vigils = vigils_new(daemon);
	daemon->runs = runs_new(daemon);
	daemon->reporter = reporter_new(daemon);
	daemon->follower = follower_new(daemon);
	first_fetch_begin(daemon);
	daemon->lender = lender_new(daemon);
	daemon->queue = queue_new(daemon);
	daemon->publisher = publisher_new(daemon);
	daemon->sweeper = sweeper_new(daemon);
	daemon->disk_monitor = disk_monitor_new(daemon);
	daemon->packer = packer_new(daemon);
	daemon->collector = collector_new(daemon);
	daemon->syncs = syncs_new(daemon);
	daemon->sessions = sessions_new(daemon);
	daemon->deputies = deputies_new(daemon);
	log_info("following %s as host '%s', on the %s runtime", daemon->remote.shown_url,
		 daemon->settings.host, host_kind_name(daemon->host));
	daemon_wake(daemon);

	int code = sd_event_loop(daemon->loop);

	deputies_free(take(daemon->deputies));
	sessions_free(take(daemon->sessions));
	syncs_free(take(daemon->syncs));
	collector_free(take(daemon->collector));
	packer_free(take(daemon->packer));
	disk_monitor_free(take(daemon->disk_monitor));
	sweeper_free(take(daemon->sweeper));
	publisher_free(take(daemon->publisher));
	queue_free(take(daemon->queue));
	lender_free(take(daemon->lender));
	first_fetch_release(&daemon->first_fetch);
	follower_free(take(daemon->follower));
	reporter_free(take(daemon->reporter));
	runs_free(take(daemon->runs));
	vigils_free(take(daemon->vigils));
	requests_free(take(daemon->requests));
	reviews_free(take(daemon->reviews));
	envoy_free(take(daemon->envoy));
	if (code < 0)
		return error_code(err, code, "the event loop failed");
	return reserve_flush(daemon->data_dir, daemon->ledger, err);
}

void daemon_free(struct daemon *daemon)
{
	if (!daemon)
		return;
	disconnect_runtime(daemon);
	alarm_release(&daemon->pass);
	alarm_release(&daemon->reconnect);
	sd_event_unref(daemon->loop);
	for (size_t i = 0; i < TROUBLE_COUNT; i++)
		error_release(&daemon->troubles[i]);
	strings_release(&daemon->leftovers);
	strings_release(&daemon->unrecorded);
	pairs_release(&daemon->storage_faults);
	desired_free(daemon->desired);
	desired_free(daemon->main);
	source_cache_free(daemon->cache);
	keyring_free(daemon->keyring);
	ledger_free(daemon->ledger);
	remote_release(&daemon->remote);
	settings_release(&daemon->settings);
	fd_close(&daemon->lock);
	free(daemon->data_dir);
	free(daemon);
}
