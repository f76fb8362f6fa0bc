#include "node/node.h"

#include <assert.h>

#include "base/failpoint.h"
#include "base/log.h"
#include "base/text.h"
#include "base/tree.h"
#include "loop/alarm.h"
#include "model/image.h"
#include "node/caps/usage.h"
#include "node/checkpoint/copies.h"
#include "node/file_observer.h"
#include "node/front/caddy_keeper.h"
#include "node/image/pinned.h"
#include "node/image_collector.h"
#include "node/machine/connect.h"
#include "node/sandbox/credentials.h"
#include "node/sandbox/directory.h"
#include "node/stopping/stop_order.h"
#include "node/storage/builds.h"
#include "node/storage/disk.h"
#include "node/storage/disk_fault.h"
#include "node/storage/expected.h"
#include "node/storage/gateway_counts.h"
#include "node/storage/leases.h"
#include "node/storage/pool.h"
#include "node/storage/secret_store.h"
#include "node/systemd/observer.h"
#include "node/turn/notes.h"
#include "worker/worker.h"

enum { RECONNECT_MS = 2000 };
/* Enough for a boot, a slow reload, and stopping all stacks under a lower cap. */
enum { CONNECT_TIMEOUT_MS = 10 * 60 * 1000 };

struct node {
	struct loop *loop;
	char *data_dir;
	const struct config *config;
	const struct map *records;
	struct host *host; /* all three are NULL while systemd is out of reach */
	struct observer *observer;
	struct file_observer *files;
	struct worker *connecting; /* the worker that is making systemd ready, or NULL */
	struct alarm reconnect;	   /* starts the next such worker */
	struct image_collector *images;
	struct caddy_keeper *caddy;
	bool prefers_pool;
};

static void disconnect(struct node *node)
{
	caddy_keeper_set_host(node->caddy, NULL);
	file_observer_free(take(node->files));
	if (node->observer)
		observer_free(take(node->observer));
	if (node->host)
		host_free(take(node->host));
}

static void on_observation(const char *stack UNUSED, void *context)
{
	const struct node *node = context;

	loop_wake(node->loop);
}

static void add_files(const char *stack, struct observed_stack *seen, void *context)
{
	const struct node *node = context;

	file_observer_add(node->files, stack, seen);
}

static void on_use(const char *stack, void *node)
{
	node_refresh(node, stack);
}

/* `connected` is the result of the worker that has made systemd ready. */
static int attach(struct node *node, const json_t *connected, struct error *err)
{
	sd_event *events = loop_events(node->loop);

	assert(!node->host && !node->observer);
	node->prefers_pool = json_get_flag(connected, "prefers_pool");
	if (host_connect(node->data_dir, &node->host, err) < 0 ||
	    stop_order_adopt(node->host, node->records, err) < 0 ||
	    observer_new(node->host, events, add_files, on_observation, node, &node->observer,
			 err) < 0) {
		disconnect(node);
		return -1;
	}
	node->files = file_observer_new(node->host, events, on_use, node);
	caddy_keeper_set_host(node->caddy, node->host);
	return 0;
}

static void on_connect_done(const struct worker_reply *reply, void *context)
{
	struct node *node = context;
	scoped(error) err = { 0 };
	struct error *failure = reply->failure;

	node->connecting = NULL;
	if (reply->ending != WORKER_REPLIED)
		error_wrap(failure, "cannot connect to systemd");
	else if (!failure && attach(node, reply->result, &err) < 0)
		failure = &err;
	loop_set_trouble(node->loop, TROUBLE_RUNTIME, failure);
	if (failure)
		alarm_set(&node->reconnect, RECONNECT_MS);
	loop_wake(node->loop);
}

static struct worker_request connect_request(struct node *node, const json_t *arguments)
{
	return (struct worker_request){ .kind = CONNECT_REQUEST,
					.arguments = arguments,
					.timeout_ms = failpoint_number("connect.timeout-ms",
								       CONNECT_TIMEOUT_MS),
					.done = on_connect_done,
					.context = node };
}

static void on_reconnect(void *context)
{
	struct node *node = context;
	owned(json) arguments = connect_arguments(node->data_dir, node->config);
	const struct worker_request request = connect_request(node, arguments);

	assert(!node->connecting);
	node->connecting = worker_start(loop_events(node->loop), WORKER_NODE, &request);
}

/* This may block, since the loop does not run yet. */
static int connect_at_start(struct node *node, struct error *err)
{
	owned(json) arguments = connect_arguments(node->data_dir, node->config);
	const struct worker_request request = connect_request(node, arguments);
	owned(json) result = NULL;

	return worker_call(WORKER_NODE, &request, &result, err) < 0 ? -1 :
								      attach(node, result, err);
}

int node_open(struct loop *loop, const char *data_dir, const struct config *config,
	      const struct map *records, struct node **out, struct error *err)
{
	owned(node) node = xalloc(sizeof(*node));

	*node = (struct node){ loop, text_copy(data_dir), config, records };
	node->images = image_collector_new(loop, node->data_dir, records);
	node->caddy = caddy_keeper_new(loop, node->data_dir, config);
	alarm_init(&node->reconnect, loop_events(loop), on_reconnect, node);

	int connected = connect_at_start(node, err);

	expected_adopt_all(data_dir, records);
	if (connected < 0)
		return -1;
	*out = take(node);
	return 0;
}

void node_free(struct node *node)
{
	if (!node)
		return;
	worker_free(node->connecting);
	image_collector_free(node->images);
	disconnect(node);
	caddy_keeper_free(node->caddy);
	alarm_release(&node->reconnect);
	free(node->data_dir);
	free(node);
}

void node_pass(struct node *node)
{
	if (!node->observer || !observer_lost(node->observer))
		return;
	log_warning("lost the connection to systemd");
	disconnect(node);
	alarm_set(&node->reconnect, 0);
}

bool node_is_connected(const struct node *node)
{
	return node->observer != NULL;
}

const char *node_runtime_name(const struct node *node)
{
	return node->host ? host_kind_name(node->host) : NULL;
}

const struct observed *node_observed(const struct node *node)
{
	return node->observer ? observer_observed(node->observer) : NULL;
}

void node_refresh(struct node *node, const char *stack)
{
	if (node->observer)
		observer_refresh(node->observer, stack);
}

void node_set_busy(struct node *node, const char *stack, bool busy)
{
	if (node->observer)
		observer_set_busy(node->observer, stack, busy);
}

bool node_is_asleep(const struct node *node, const char *stack)
{
	owned(char) traffic = node->host ? sandbox_traffic(node->host, stack) : NULL;

	return traffic && activity_is_asleep(traffic);
}

int node_keep_awake(const struct node *node, const char *stack)
{
	owned(char) traffic = node->host ? sandbox_traffic(node->host, stack) : NULL;

	return traffic ? activity_begin(traffic) : -1;
}

json_t *node_usage(const struct node *node, const struct record *record, int64_t disk_bytes)
{
	return node->host ? usage_report(node->host, record, disk_bytes) : json_null();
}

/* The data directory with the mounts that the stacks have, while systemd can be reached. */
static char *mounted_data_dir(const struct node *node)
{
	return node->host ? host_path(node->host, node->data_dir) : text_copy(node->data_dir);
}

bool node_prefers_pool(const struct node *node)
{
	return node->prefers_pool;
}

bool node_measure_pool(const struct node *node, struct pool_space *space)
{
	owned(char) data_dir = mounted_data_dir(node);

	return pool_measure(data_dir, space);
}

const char *node_storage_name(const struct node *node, const struct record *record)
{
	scoped(disk) disk = disk_of(node->data_dir, record, node->prefers_pool);

	return disk.storage->name;
}

int64_t node_disk_used(const struct node *node, const struct record *record)
{
	owned(char) data_dir = mounted_data_dir(node);
	scoped(disk) disk = disk_of(data_dir, record, node->prefers_pool);

	return disk.storage->used(&disk);
}

int node_list_copies(const struct node *node, struct strings *ids, struct error *err)
{
	owned(char) data_dir = mounted_data_dir(node);

	return copies_list(data_dir, ids, err);
}

int node_list_stacks(const struct node *node, struct strings *names, struct error *err)
{
	if (!node->host)
		return error_set(err, FAULT_TRANSIENT,
				 "cannot sweep while systemd is out of reach");
	return sandbox_list(node->host, names, err);
}

char *node_storage_fault(const struct node *node, const struct record *record)
{
	if (!node->host)
		return NULL;

	owned(char) data_dir = host_path(node->host, node->data_dir);
	owned(char) fault = storage_fault(data_dir, record);

	/* After a boot nothing is mounted, until the stack has been brought back. */
	return fault && sandbox_is_prepared(node->host, record) ? take(fault) : NULL;
}

bool node_lacks_sandbox(const struct node *node, const struct record *record)
{
	return !node->host || !sandbox_is_prepared(node->host, record);
}

struct release *node_serving_release(const struct node *node, const struct record *record)
{
	bool is_waiting = record->fallback && (!builds_have_all(node->data_dir, record) ||
					       !images_are_present(node->data_dir, record));

	return is_waiting ? record->fallback : record->release;
}

bool node_builds_are_coming(const struct node *node, const struct release *waiter,
			    const struct release *maker)
{
	return builds_are_coming(node->data_dir, waiter, maker);
}

bool node_has_host_secret(const struct node *node, const struct record *record, const char *name,
			  const char *value)
{
	return stored_host_secret_equals(node->data_dir, record, name, value);
}

int node_check_host_secrets(const struct node *node, const struct record *record, struct error *err)
{
	return stored_host_secrets_check(node->data_dir, record, err);
}

bool node_list_secrets(const struct node *node, const struct record *record, struct strings *names)
{
	return node->host && credentials_list(node->host, record, names);
}

int64_t node_gateway_requests(const struct node *node, const struct record *record,
			      const char *gateway)
{
	return gateway_counts_get(node->data_dir, record, gateway);
}

int node_jwt_root(const struct node *node, const struct record *record, char **root,
		  struct error *err)
{
	return stored_jwt_root(node->data_dir, record, root, err);
}

int node_load_leases(const struct node *node, struct leases *leases, struct error *err)
{
	return leases_load(node->data_dir, leases, err);
}

int node_save_lease(struct node *node, const struct lease *lease, struct error *err)
{
	return lease_save(node->data_dir, lease, err);
}

int node_remove_lease(struct node *node, const struct lease *lease, struct error *err)
{
	return lease_remove(node->data_dir, lease, err);
}

char *node_read_note(const struct node *node, const struct run *run, size_t turn)
{
	return note_read(node->data_dir, run, turn);
}

void node_remove_notes(struct node *node, const char *id)
{
	owned(char) directory = notes_directory(node->data_dir, id);
	scoped(error) ignored = { 0 };

	tree_remove(directory, &ignored);
}

int node_set_github_token(struct node *node, const struct record *record, const char *token,
			  struct error *err)
{
	return node->host ? credentials_set_github(node->host, record, token, err) : 0;
}

void node_collect_images(struct node *node)
{
	image_collector_pass(node->images);
}

void node_keep_front(struct node *node)
{
	caddy_keeper_begin(node->caddy);
}

void node_hurry_front(struct node *node)
{
	caddy_keeper_hurry(node->caddy);
}

bool node_front_is_settled(const struct node *node)
{
	return caddy_keeper_is_settled(node->caddy);
}

const struct error *node_front_failure(const struct node *node)
{
	return caddy_keeper_failure(node->caddy);
}
