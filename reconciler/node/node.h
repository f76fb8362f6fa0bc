/*
 * The machine that runs the stacks, as the rest of the reconciler sees it. This is the only header
 * of node/ that the reconciler's other parts include.
 *
 * The machine is changed by orders (model/order.h), which a root worker carries out. The functions
 * here give observations of it, and none of them waits for systemd.
 */
#pragma once

#include "loop/loop.h"
#include "model/lease.h"
#include "model/observed.h"
#include "model/record.h"
#include "model/run.h"
#include "model/storage.h"
#include "spec/host/config.h"

struct node;

/*
 * Connects to systemd, after booting the embedded one if that is needed, and adopts the stacks of
 * the records. The config and the records must outlive the node. It wakes the loop whenever an
 * observation changes.
 *
 * This first connection is the only one that is waited for. After a lost one, a worker makes
 * systemd ready again while the loop goes on, and each failed attempt sets TROUBLE_RUNTIME.
 */
int node_open(struct loop *loop, const char *data_dir, const struct config *config,
	      const struct map *records, struct node **out, struct error *err);
/* The stacks go on running. */
void node_free(struct node *node);
DEFINE_OWNED(node)
/* Notices a lost connection. Call it at the start of each pass. */
void node_pass(struct node *node);

/* While this is false, nothing is observed and no order can be carried out. */
bool node_is_connected(const struct node *node);
/* "system" or "embedded"; NULL while it is not connected. */
const char *node_runtime_name(const struct node *node);

/* What runs; NULL while it is not connected. */
const struct observed *node_observed(const struct node *node);
/* Makes what was observed of a stack (NULL: of all) stale until systemd has answered again. */
void node_refresh(struct node *node, const char *stack);
/* While an order works on a stack, it is observed less often. Afterwards it is refreshed. */
void node_set_busy(struct node *node, const char *stack, bool busy);
/* Unlike an observation, this is never out of date. */
bool node_is_asleep(const struct node *node, const char *stack);
/* As activity_begin(): it has the stack woken, and kept awake until activity_end(). */
int node_keep_awake(const struct node *node, const char *stack);

/* What the stack uses, against its caps, as `status` shows it; JSON's null if that is unknown. */
json_t *node_usage(const struct node *node, const struct record *record, int64_t disk_bytes);

/* New stacks get their disks in the pool. */
bool node_prefers_pool(const struct node *node);
/* Returns false if there is no open pool. */
bool node_measure_pool(const struct node *node, struct pool_space *space);
/* STORAGE_NAME_FILES or STORAGE_NAME_POOL. */
const char *node_storage_name(const struct node *node, const struct record *record);
/* The bytes on the stack's disk, or -1 if only a walk over its files can tell. */
int64_t node_disk_used(const struct node *node, const struct record *record);
/* Adds the ids of the copies that forks and backups have had made. */
int node_list_copies(const struct node *node, struct strings *ids, struct error *err);

/* Adds the names of the stacks that have traces on the machine, with or without a record. */
int node_list_stacks(const struct node *node, struct strings *names, struct error *err);
/* Why the files of a running stack are unusable, for the caller to free; or NULL. */
char *node_storage_fault(const struct node *node, const struct record *record);
/* No command can run in the stack for now: its sandbox is gone, as after a boot, or systemd is. */
bool node_lacks_sandbox(const struct node *node, const struct record *record);
/* While an update waits for a build or an image, what runs is the release before the record's. */
struct release *node_serving_release(const struct node *node, const struct record *record);
/* True if `waiter` lacks a build that `maker` will make, and may use that result. */
bool node_builds_are_coming(const struct node *node, const struct release *waiter,
			    const struct release *maker);
/* The value is the one that the stack was last given for that host secret. */
bool node_has_host_secret(const struct node *node, const struct record *record, const char *name,
			  const char *value);
/* Fails while the stack still holds a host secret that its record no longer grants. */
int node_check_host_secrets(const struct node *node, const struct record *record,
			    struct error *err);
/* Adds the names of the secrets that the stack can read now. False if it has no place for any. */
bool node_list_secrets(const struct node *node, const struct record *record, struct strings *names);
/* How many requests the stack has made through that gateway, or -1 if that cannot be read. */
int64_t node_gateway_requests(const struct node *node, const struct record *record,
			      const char *gateway);
/* The stack's JWT root, for the caller to free. FAULT_MISSING if it has none yet. */
int node_jwt_root(const struct node *node, const struct record *record, char **root,
		  struct error *err);

/* Adds the stored leases. If one cannot be read that is an error, but the others are added. */
int node_load_leases(const struct node *node, struct leases *leases, struct error *err);
/* Returns once the lease is durable. */
int node_save_lease(struct node *node, const struct lease *lease, struct error *err);
int node_remove_lease(struct node *node, const struct lease *lease, struct error *err);
/* The note that a turn of the run left, for the caller to free; or NULL. Turns count from 1. */
char *node_read_note(const struct node *node, const struct run *run, size_t turn);
/* Deletes the notes of the run with that id. */
void node_remove_notes(struct node *node, const char *id);

/* Puts a GitHub token into the stack's sandbox, or with NULL takes the present one out. */
int node_set_github_token(struct node *node, const struct record *record, const char *token,
			  struct error *err);
/*
 * Removes the images that no live record pins. Call it only while the records are durable, since
 * after a crash they are those of the last flush.
 */
void node_collect_images(struct node *node);

/*
 * From now on, keeps Caddy running as the host's `front` says, or removes it if there is no such
 * key. Call it once the sites' files are up to date. Further calls do nothing.
 */
void node_keep_front(struct node *node);
/* If Caddy has failed, tries again now. */
void node_hurry_front(struct node *node);
/* False from a connection to systemd, or a hurry, until Caddy listens or has failed. */
bool node_front_is_settled(const struct node *node);
/* Why Caddy does not run as it should, or NULL. */
const struct error *node_front_failure(const struct node *node);
