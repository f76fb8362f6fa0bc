#include "compose/leftovers.h"

#include "base/text.h"
#include "compose/merge.h"

#define ONE_NETWORK \
	"all services share one network of their own; to reach one from the host, " \
	"give it 'port' and 'publish'"
#define NO_PRIVILEGE "the sandbox is the same for every service"
#define NO_OUTSIDE "a stack reaches only itself, its 'links' and its 'egress'"

#define IS_AMONG(text, names) (text_index(text, names, ARRAY_SIZE(names)) >= 0)

static const char *const imported_keys[] = {
	"build",       "command",	    "configs",	   "container_name",
	"cpus",	       "depends_on",	    "deploy",	   "entrypoint",
	"env_file",    "environment",	    "expose",	   "extends",
	"extra_hosts", "healthcheck",	    "hostname",	   "image",
	"links",       "mem_limit",	    "networks",	   "pids_limit",
	"ports",       "profiles",	    "restart",	   "scale",
	"secrets",     "stop_grace_period", "stop_signal", "user",
	"volumes",     "volumes_from",	    "working_dir",
};

/* These are for Docker's own tools, tune its engine, or ask for what every service has here. */
static const char *const idle_keys[] = {
	"annotations",	 "attach",   "cap_drop",	"cpu_shares",	  "develop",
	"dns",		 "dns_opt",  "dns_search",	"domainname",	  "group_add",
	"init",		 "logging",  "mem_reservation", "mem_swappiness", "memswap_limit",
	"oom_score_adj", "platform", "pull_policy",	"shm_size",	  "stdin_open",
	"tmpfs",	 "tty",	     "ulimits",
};

static const struct reason {
	const char *key, *text;
} reasons[] = {
	{ "cap_add", NO_PRIVILEGE },
	{ "devices", NO_PRIVILEGE },
	{ "external_links", NO_OUTSIDE },
	{ "labels", "no proxy reads them; route to the service's published port" },
	{ "network_mode", ONE_NETWORK },
	{ "privileged", NO_PRIVILEGE },
	{ "read_only", "the service may write to its image's files, until it is started anew" },
	{ "security_opt", NO_PRIVILEGE },
	{ "sysctls", NO_PRIVILEGE },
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

/* An entrypoint needs these to change to the image's user, and `user: root` has them. */
static bool is_ordinary_capability(const char *name)
{
	static const char *const ordinary[] = { "CHOWN", "DAC_OVERRIDE",     "FOWNER",
						"KILL",	 "NET_BIND_SERVICE", "SETGID",
						"SETUID" };

	const char *bare = text_after(name, "CAP_");

	return IS_AMONG(bare ? bare : name, ordinary);
}

static bool asks_for_no_privileges(const char *option)
{
	return text_after(option, "no-new-privileges");
}

/* Every service may bind any port. */
static bool only_frees_ports(const struct yaml_node *sysctls)
{
	owned(yaml_node) mapping = as_mapping(sysctls);

	return mapping->members.count == 1 &&
	       map_get(&mapping->members, "net.ipv4.ip_unprivileged_port_start");
}

static bool all_items(const struct yaml_node *list, bool (*test)(const char *))
{
	list_each (item, &list->list)
		if (!(*item)->text || !test((*item)->text))
			return false;
	return list->kind == YAML_NODE_LIST;
}

static bool has_routes(const struct yaml_node *labels)
{
	owned(yaml_node) mapping = as_mapping(labels);

	list_each (entry, &mapping->members)
		if (text_after(entry->key, "traefik.http.") ||
		    text_after(entry->key, "traefik.tcp.") ||
		    text_after(entry->key, "traefik.frontend.") || text_after(entry->key, "caddy"))
			return true;
	return false;
}

/* Whether the service does the same without the key. */
static bool makes_no_difference(const char *key, const struct yaml_node *value)
{
	if (text_equal(key, "cap_add"))
		return all_items(value, is_ordinary_capability);
	if (text_equal(key, "security_opt"))
		return all_items(value, asks_for_no_privileges);
	if (text_equal(key, "sysctls"))
		return only_frees_ports(value);
	if (text_equal(key, "labels"))
		return !has_routes(value);
	if (text_equal(key, "network_mode"))
		return text_equal(value->text, "bridge") || text_equal(value->text, "default") ||
		       (value->text && text_after(value->text, "service:"));
	if (text_equal(key, "privileged") || text_equal(key, "read_only"))
		return text_equal(value->text, "false");
	return IS_AMONG(key, idle_keys);
}

void note_service_leftovers(const struct compose_service *service)
{
	list_each (entry, &service->node->members) {
		const struct yaml_node *value = yaml_node_get(service->node, entry->key);

		if (!value || text_after(entry->key, "x-") || IS_AMONG(entry->key, imported_keys) ||
		    makes_no_difference(entry->key, value))
			continue;

		owned(char) loss = describe_loss(entry->key);

		add_note(service, yaml_node_key_position(service->node, entry->key), "%s", loss);
	}
}

/* Notes the volumes or networks that stand for something outside the project. */
static void note_outside(struct import *import, const char *key, const char *noun, const char *fate)
{
	const struct yaml_node *all = yaml_node_get(import->project->root, key);

	if (!all)
		return;
	list_each (entry, &all->members) {
		const struct yaml_node *one = yaml_node_get(all, entry->key);
		const struct yaml_node *external = yaml_node_get(one, "external");
		struct position at = yaml_node_key_position(all, entry->key);

		if ((external && !text_equal(external->text, "false")) ||
		    yaml_node_get(yaml_node_get(one, "driver_opts"), "device") ||
		    yaml_node_get(yaml_node_get(one, "driver_opts"), "parent"))
			problems_add(&import->notes, "", at.line, at.column, "%s '%.60s' %s", noun,
				     entry->key, fate);
	}
}

void note_top_leftovers(struct import *import)
{
	static const char *const read[] = { "configs", "include",  "name",    "networks",
					    "secrets", "services", "version", "volumes" };
	const struct yaml_node *root = import->project->root;

	note_outside(import, "volumes", "volume",
		     "becomes an empty directory of the stack's state");
	note_outside(import, "networks", "network", "is left out: " NO_OUTSIDE);
	list_each (entry, &root->members) {
		struct position at = yaml_node_key_position(root, entry->key);

		if (yaml_node_get(root, entry->key) && !text_after(entry->key, "x-") &&
		    !IS_AMONG(entry->key, read))
			problems_add(&import->notes, "", at.line, at.column, "'%.60s' is left out",
				     entry->key);
	}
}
