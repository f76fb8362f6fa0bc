#include "compose/leftovers.h"

#include "base/text.h"

#define ONE_NETWORK "all services share one network, where each is known by its name"
#define NO_PRIVILEGE "the sandbox is the same for every service"
#define RESOLVE_FIRST "import what 'docker compose config' prints"

static const char *const imported_keys[] = {
	"command",  "cpus",	   "depends_on", "deploy",    "entrypoint", "environment",
	"expose",   "healthcheck", "image",	 "mem_limit", "pids_limit", "ports",
	"profiles", "scale",	   "secrets",	 "user",      "volumes",    "working_dir",
};

static const struct reason {
	const char *key, *text;
} reasons[] = {
	{ "build", "Paddock builds no images; push one to a registry" },
	{ "cap_add", NO_PRIVILEGE },
	{ "cap_drop", NO_PRIVILEGE },
	{ "configs", "mount the file from the 'source'" },
	{ "container_name", ONE_NETWORK },
	{ "devices", NO_PRIVILEGE },
	{ "env_file", "list its variables under 'env' or 'secrets'" },
	{ "extends", RESOLVE_FIRST },
	{ "extra_hosts", "a stack reaches only itself and its 'egress'" },
	{ "hostname", ONE_NETWORK },
	{ "include", RESOLVE_FIRST },
	{ "links", ONE_NETWORK },
	{ "logging", "'paddock logs' shows the output" },
	{ "network_mode", ONE_NETWORK },
	{ "networks", ONE_NETWORK },
	{ "privileged", NO_PRIVILEGE },
	{ "restart", "a service that ends is restarted, unless it has 'type: job'" },
	{ "security_opt", NO_PRIVILEGE },
	{ "tmpfs", "what is written outside the mounts is thrown away already" },
};

static char *describe_loss(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (text_equal(key, reasons[i].key))
			return text_format("'%s' is left out: %s", key, reasons[i].text);

	const char *meant = text_closest(key, imported_keys, ARRAY_SIZE(imported_keys));

	if (meant && !text_equal(meant, key))
		return text_format("'%.60s' is left out; did you mean '%s'?", key, meant);
	return text_format("'%.60s' is left out", key);
}

/* What `docker compose config` writes where a file names no network. */
static bool is_default_network(const char *key, const struct yaml_node *value)
{
	return text_equal(key, "networks") && value->members.count == 1 &&
	       text_equal(value->members.items[0].key, "default");
}

/* Whether Paddock does what the key asks for without being told. */
static bool is_default_behaviour(const struct compose_service *service, const char *key,
				 const struct yaml_node *value)
{
	if (text_equal(key, "restart") && service->is_job)
		return text_equal(value->text, "no");
	if (text_equal(key, "restart"))
		return text_equal(value->text, "always") ||
		       text_equal(value->text, "unless-stopped");
	if (text_equal(key, "container_name") || text_equal(key, "hostname"))
		return text_equal(value->text, service->name);
	return is_default_network(key, value) && !yaml_node_get(value, "default");
}

void note_service_leftovers(const struct compose_service *service)
{
	list_each (entry, &service->node->members) {
		const struct yaml_node *value = yaml_node_get(service->node, entry->key);

		if (!value || text_after(entry->key, "x-") ||
		    text_index(entry->key, imported_keys, ARRAY_SIZE(imported_keys)) >= 0 ||
		    is_default_behaviour(service, entry->key, value))
			continue;

		owned(char) loss = describe_loss(entry->key);

		add_note(service, yaml_node_key_position(service->node, entry->key), "%s", loss);
	}
}

static void note_volume_options(const struct import *import)
{
	const struct yaml_node *volumes = yaml_node_get(import->root, "volumes");

	if (!volumes)
		return;
	list_each (entry, &volumes->members) {
		const struct yaml_node *volume = yaml_node_get(volumes, entry->key);
		struct position at = yaml_node_key_position(volumes, entry->key);

		if (yaml_node_get(volume, "external") || yaml_node_get(volume, "driver_opts") ||
		    yaml_node_get(volume, "driver"))
			problems_add(
				import->notes, import->query->file, at.line, at.column,
				"volume '%.60s' becomes an empty directory of the stack's state",
				entry->key);
	}
}

void note_top_leftovers(const struct import *import)
{
	static const char *const read[] = { "name", "secrets", "services", "version", "volumes" };

	note_volume_options(import);
	list_each (entry, &import->root->members) {
		const struct yaml_node *value = yaml_node_get(import->root, entry->key);
		struct position at = yaml_node_key_position(import->root, entry->key);

		if (!value || text_after(entry->key, "x-") ||
		    text_index(entry->key, read, ARRAY_SIZE(read)) >= 0 ||
		    is_default_network(entry->key, value))
			continue;

		owned(char) loss = describe_loss(entry->key);

		problems_add(import->notes, import->query->file, at.line, at.column, "%s", loss);
	}
}
