#include "compose/limits.h"

#include <string.h>

#include "base/text.h"
#include "compose/variables.h"

static const struct cap {
	const char *key, *in_service, *in_deploy;
} caps[] = {
	{ "cpu", "cpus", "cpus" },
	{ "memory", "mem_limit", "memory" },
	{ "tasks", "pids_limit", "pids" },
};

static void import_cap(struct compose_service *service, const struct cap *cap,
		       const struct yaml_node *limits, json_t *capacity)
{
	bool deployed = yaml_node_get(limits, cap->in_deploy);
	const struct yaml_node *owner = deployed ? limits : service->node;
	const char *key = deployed ? cap->in_deploy : cap->in_service;
	owned(char) amount = get_expanded(service, owner, key, DIALECT_EMPTY);

	/* In Compose, -1 and 0 both mean no limit. */
	if (!amount || text_equal(amount, "-1") || !amount[strspn(amount, "0.")])
		return;
	if (text_equal(cap->key, "memory") && !amount[strspn(amount, "0123456789")])
		text_move(&amount, text_format("%sB", amount));
	if (*amount == '.')
		text_move(&amount, text_format("0%s", amount));

	owned(json) one = json_pack("{so}", cap->key, json_text(amount));

	if (is_valid_value(service, "capacity", one, yaml_node_key_position(owner, key)))
		json_object_update(capacity, one);
}

static void import_replicas(struct compose_service *service, const struct yaml_node *deploy)
{
	bool deployed = yaml_node_get(deploy, "replicas");
	const struct yaml_node *owner = deployed ? deploy : service->node;
	const char *key = deployed ? "replicas" : "scale";
	struct position at = yaml_node_key_position(owner, key);
	owned(char) text = get_text(service, owner, key);
	uint64_t count = 0;

	if (!text || text_equal(text, "1"))
		return;
	if (service->is_job || json_object_get(service->json, "port"))
		add_note(service, at, "'%s' is left out: only a worker without a port has replicas",
			 key);
	else if (text_to_number(text, INT32_MAX, &count))
		set_if_valid(service, "replicas", json_integer((json_int_t)count), at);
	else
		add_note(service, at, "'%s' is left out: it is not a number", key);
}

void import_limits(struct compose_service *service)
{
	const struct yaml_node *deploy = get_of_kind(service, service->node, "deploy",
						     YAML_NODE_MAPPING);
	const struct yaml_node *resources = get_of_kind(service, deploy, "resources",
							YAML_NODE_MAPPING);
	const struct yaml_node *limits = get_of_kind(service, resources, "limits",
						     YAML_NODE_MAPPING);
	owned(json) capacity = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(caps); i++)
		import_cap(service, &caps[i], limits, capacity);
	if (json_object_size(capacity) > 0)
		json_object_set(service->json, "capacity", capacity);
	import_replicas(service, deploy);
	note_other_keys(service, deploy, "replicas", "resources", "restart_policy", "mode",
			"labels", "placement", "update_config", "rollback_config", "endpoint_mode");
	note_other_keys(service, resources, "limits", "reservations");
	/* A reservation only guides the choice of a machine. */
	note_other_keys(service, yaml_node_get(resources, "reservations"), "cpus", "memory");
	note_other_keys(service, limits, "cpus", "memory", "pids");
}
