#include "node/node.h"

#include "base/log.h"
#include "base/text.h"
#include "loop/alarm.h"
#include "model/image.h"
#include "node/caps/slices.h"
#include "node/caps/usage.h"
#include "node/image/pinned.h"
#include "node/image_collector.h"
#include "node/machine/host_start.h"
#include "node/sandbox/credentials.h"
#include "node/sandbox/directory.h"
#include "node/stopping/stop_order.h"
#include "node/storage/builds.h"
#include "node/storage/expected.h"
#include "node/storage/fault.h"
#include "node/storage/leases.h"
#include "node/storage/secret_store.h"
#include "node/systemd/observer.h"

enum { RECONNECT_MS = 2000 };

struct node {
	struct loop *loop;
	char *data_dir;
	const struct config *config;
	const struct map *records;
	struct host *host; /* both NULL while systemd is out of reach */
	struct observer *observer;
	struct alarm reconnect;
	struct image_collector *images;
};

DEFINE_OWNED(node)

static void disconnect(struct node *node)
{
	if (node->observer)
		observer_free(take(node->observer));
	if (node->host)
		host_free(take(node->host));
}

static void on_observation(const char *stack UNUSED, void *context)
{
	loop_wake(context);
}

static int connect_runtime(struct node *node, struct error *err)
{
	sd_event *events = loop_events(node->loop);

	if (host_start(node->data_dir, node->config->runtime, &node->host, err) < 0 ||
	    slices_cap_host(node->host, &node->config->limits.capacity, stop_order_stop_all, err) <
		    0 ||
	    stop_order_adopt(node->host, node->records, err) < 0 ||
	    observer_new(node->host, events, on_observation, node->loop, &node->observer, err) <
		    0) {
		disconnect(node);
		return -1;
	}
	return 0;
}

static void on_reconnect(void *context)
{
	struct node *node = context;
	scoped(error) err = { 0 };
	bool connected = connect_runtime(node, &err) == 0;

	loop_set_trouble(node->loop, TROUBLE_RUNTIME, connected ? NULL : &err);
	if (!connected)
		alarm_set(&node->reconnect, RECONNECT_MS);
	loop_wake(node->loop);
}

int node_open(struct loop *loop, const char *data_dir, const struct config *config,
	      const struct map *records, struct node **out, struct error *err)
{
	owned(node) node = xalloc(sizeof(*node));

	*node = (struct node){ loop, text_copy(data_dir), config, records };
	node->images = image_collector_new(loop, node->data_dir, records);
	alarm_init(&node->reconnect, loop_events(loop), on_reconnect, node);

	int connected = connect_runtime(node, err);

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
	image_collector_free(node->images);
	disconnect(node);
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

json_t *node_usage(const struct node *node, const struct record *record)
{
	return node->host ? usage_report(node->host, record) : json_null();
}

int node_list_stacks(const struct node *node, struct strings *names, struct error *err)
{
	if (!node->host)
		return error_set(err, FAULT_PASSING, "cannot sweep while systemd is out of reach");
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
	return node->host && !sandbox_is_prepared(node->host, record);
}

bool node_has_artifacts(const struct node *node, const struct record *record)
{
	return builds_have_all(node->data_dir, record) &&
	       images_are_present(node->data_dir, record);
}

bool node_builds_are_coming(const struct node *node, const struct release *waiter,
			    const struct release *maker)
{
	return builds_are_coming(node->data_dir, waiter, maker);
}

int node_check_host_secrets(const struct node *node, const struct record *record, struct error *err)
{
	return stored_host_secrets_check(node->data_dir, record, err);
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

int node_set_github_token(struct node *node, const struct record *record, const char *token,
			  struct error *err)
{
	return node->host ? credentials_set_github(node->host, record, token, err) : 0;
}

void node_collect_images(struct node *node)
{
	image_collector_pass(node->images);
}
