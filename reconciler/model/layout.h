/*
 * Where things are in the data directory. docs/architecture.md draws the whole.
 * Every function returns a path for the caller to free.
 */
#pragma once

#include "base/memory.h"

#define LAYOUT_DEFAULT_DIRECTORY "/var/lib/paddock"

#define LAYOUT_SETTINGS "settings.json"
#define LAYOUT_LOCK "lock"
#define LAYOUT_RESERVE "reserve"
#define LAYOUT_SOCKET "api.sock"
#define LAYOUT_REPOSITORY "repo.git"
#define LAYOUT_NOTIFICATIONS "notifications.json" /* see notify/notifier.c */
#define LAYOUT_DEPLOYS "deploys.json"		  /* see status/deploys.h */
#define LAYOUT_COMMENTS "comments.json"		  /* see status/pull_reports.c */
#define LAYOUT_KEYS "keys"
#define LAYOUT_AUDIT_KEY LAYOUT_KEYS "/audit.pem"
#define LAYOUT_BUILDS "builds" /* see node/storage/builds.h */
#define LAYOUT_API_KEYS LAYOUT_KEYS "/api.json"
#define LAYOUT_ADMINS LAYOUT_KEYS "/admins.json"
#define LAYOUT_SESSIONS LAYOUT_KEYS "/sessions.json"
#define LAYOUT_SHARES LAYOUT_KEYS "/shares.json"
#define LAYOUT_FRONT "front"			 /* see front/front.h */
#define LAYOUT_REQUEST_ENV "request-env"	 /* see ledger/env_store.h */
#define LAYOUT_REQUEST_SECRETS "request-secrets" /* see secrets/request_secrets.h */
#define LAYOUT_CONTROL "control"		 /* a LAYOUT_SOCKET for stacks, and nothing else */
#define LAYOUT_MCP "mcp"			 /* see routes/mcp_servers.h */
#define LAYOUT_HOST "host"			 /* the files of the embedded systemd */
#define LAYOUT_IMAGES "images"			 /* see node/image/store.h */
#define LAYOUT_LFS "lfs/v1"			 /* see node/storage/lfs_store.h */
#define LAYOUT_INGRESS "ingress"
#define LAYOUT_POOL "pool"	      /* see node/storage/pool.h */
#define LAYOUT_POOL_FILE "pool.btrfs" /* the file system that is mounted there, if any */
#define LAYOUT_COPIES "copies"	      /* also below LAYOUT_POOL; see node/checkpoint/copies.h */
#define LAYOUT_BACKUP "backup"	      /* restic's cache, and what a backup needs meanwhile */
#define LAYOUT_RUNS "runs"	      /* root's alone; the notes of workflow runs */
#define LAYOUT_STACKS "stacks"	      /* root's alone; a directory per incarnation */

/* Below an incarnation's directory. A stack can write only below `disk`. */
#define STACK_DISK "disk"
#define STACK_STATE "disk/state"
#define STACK_TMP "disk/tmp"
#define STACK_HOME "disk/home"
#define STACK_TURN_TMP "disk/desk" /* the /tmp of a workflow's turn */
#define STACK_SOURCES "disk/src"
#define STACK_ROOTS "disk/roots"      /* what services have changed in their images */
#define STACK_UPPER "disk/upper"      /* what a child has changed in its parent's snapshot */
#define STACK_WORK "disk/work"	      /* the scratch directory of that overlay */
#define STACK_LOWER "lower"	      /* a mount point, only while that overlay is being mounted */
#define STACK_VOLUME "disk.ext4"      /* under a cap, the file system that is mounted on `disk` */
#define STACK_PLAIN_COPY "disk.plain" /* a whole copy of the volume, about to become `disk` */
#define STACK_POOL_LINK "disk.pool"   /* in the pool: a link to its directory there */
#define STACK_SUBVOLUME STACK_POOL_LINK "/" STACK_DISK /* what is then mounted on `disk` */
#define STACK_CHECKPOINTS "checkpoints"	  /* below STACK_POOL_LINK, or else below STACK_DISK */
#define STACK_REPLACEMENTS "replacements" /* see node/checkpoint/replacement.h */
#define STACK_CLONE_METHOD "cloned"	  /* see node/storage/clone.h */
#define STACK_INVENTORY "inventory"	  /* see node/storage/inventory.h */
#define STACK_INODES "inodes" /* of the directories that the stack was last started on */
#define STACK_STATE_SECRETS "secrets/state"
#define STACK_JWT_ROOTS "secrets/jwt"
#define STACK_GATEWAY_SECRETS "gateway-secrets" /* see node/prepare/stack_gateways.h */
#define STACK_GATEWAY_COUNTS "gateway-counts"	/* see node/storage/gateway_counts.h */
#define STACK_SNAPSHOTS "snapshots"		/* also below STACK_POOL_LINK */
#define STACK_MARKERS "markers"
#define STACK_CRON "cron"     /* a file for each cron service; see supervision/cron_file.h */
#define STACK_ASLEEP "asleep" /* see node/prepare/sleep_marks.h */
#define STACK_BUILT "built"   /* links into LAYOUT_BUILDS */

/* A marker's name is one of the first two, followed by a service's name or by the third. */
#define MARKER_OF_INIT "init."
#define MARKER_OF_JOB "job."
#define ON_CLONE_JOB "on_clone"

/* Below an incarnation's directory, while a build runs. It can write only to the last three. */
#define STACK_WORKSPACE "workspace"
#define WORKSPACE_RESULT STACK_WORKSPACE "/result" /* on its way into LAYOUT_BUILDS */
#define WORKSPACE_DISK STACK_WORKSPACE "/" STACK_DISK
#define WORKSPACE_SOURCE WORKSPACE_DISK "/src"
#define WORKSPACE_TMP WORKSPACE_DISK "/tmp"
#define WORKSPACE_HOME WORKSPACE_DISK "/home"

/* Below an image's directory. */
#define IMAGE_ROOT "root"
#define IMAGE_SETTINGS "image.json"

char *layout_path(const char *data_dir, const char *name);
/* A path below an incarnation's directory, or with NULL that directory. */
char *layout_stack_path(const char *data_dir, const char *incarnation, const char *name);
char *layout_ingress_socket(const char *data_dir, const char *stack, const char *service);
