/* The host's file, paddock.yaml. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/json.h"
#include "spec/host/console_config.h"
#include "spec/host/forge_config.h"
#include "spec/host/front_config.h"
#include "spec/host/notify_config.h"
#include "spec/host/repos_config.h"
#include "spec/host/storage_config.h"
#include "spec/host/tls_config.h"
#include "spec/stack/host_limits.h"
#include "spec/stack/stack.h"

#define CONFIG_DEFAULT_PATH "/etc/paddock/paddock.yaml"
#define CONFIG_DEFAULT_SECRETS "/etc/paddock/secrets"
#define CONFIG_DEFAULT_SPECS "stacks"
#define CONFIG_DEFAULT_KEEP_REMOVED_S ((int64_t)7 * 24 * 3600)
#define CONFIG_DEFAULT_KEEP_LOGS_S ((int64_t)7 * 24 * 3600)

enum runtime_kind { RUNTIME_AUTO, RUNTIME_SYSTEM, RUNTIME_EMBEDDED };

struct config {
	char *repo; /* NULL unless the file gives it, as are branch and host */
	char *branch;
	char *host;
	char *path;
	struct repo_configs repos;
	struct trust_config trust;
	int64_t interval_s;
	enum runtime_kind runtime;
	struct host_limits limits;
	struct children children; /* for previews and requests that have no parent */
	char *secrets_dir;
	char *registry_auth_file; /* or NULL */
	int64_t keep_removed_s;
	int64_t keep_logs_s;
	struct storage_config storage;
	struct backup_config backup;
	struct forge_config forge;
	struct notify_targets notify;
	char *listen; /* or NULL */
	struct tls_config tls;
	bool plain_http;
	struct front_config front;
	struct console_config console;
	char *webhook_secret_file; /* for a host without a forge; or NULL */
};

/*
 * Reads the file and fills in the defaults. With a NULL path it reads the
 * default file, which need not exist.
 */
int config_load(const char *path, struct config *config, struct error *err);
void config_release(struct config *config);

/* Where browsers reach the console, for the caller to free. NULL if none can. */
char *config_console_url(const struct config *config);
/*
 * Where browsers reach a host name of the front, for the caller to free. The port is that of `url`,
 * which a router may pass on to another, and without `url` that of `front.https`. The host must
 * have a front.
 */
char *config_front_url(const struct config *config, const char *name);

/* The JSON Schema of the file. */
json_t *config_schema(void);
