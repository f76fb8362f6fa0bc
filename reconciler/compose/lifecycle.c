#include "compose/lifecycle.h"

#include <string.h>

#include "base/text.h"
#include "compose/variables.h"
#include "spec/fields/quantity.h"

double seconds_of(const char *text)
{
	static const char *const units[] = { "h", "m", "s", "ms", "us" };
	static const double weights[] = { 3600, 60, 1, 1e-3, 1e-6 };
	double total = 0;

	if (text_equal(text, "0"))
		return 0;
	do {
		size_t digits = strspn(text, "0123456789.");
		owned(char) unit = text_slice(text + digits, strspn(text + digits, "hmsu"));
		int found = text_index(unit, units, ARRAY_SIZE(units));

		if (digits == 0 || found < 0)
			return -1;
		total += strtod(text, NULL) * weights[found];
		text += digits + strlen(unit);
	} while (*text);
	return total;
}

json_t *duration_of(double seconds)
{
	int64_t whole = (int64_t)MIN(seconds, INT32_MAX);
	owned(char) text = duration_format(MAX(whole + ((double)whole < seconds), 1));

	return json_text(text);
}

/* Takes the value. */
static void set_stop(struct compose_service *service, const char *key, json_t *value,
		     const char *written_as)
{
	owned(json) one = json_pack("{so}", key, value);

	if (is_valid_value(service, "stop", one, yaml_node_key_position(service->node, written_as)))
		json_object_update(object_at(service->json, "stop"), one);
}

/*
 * Compose restarts nothing unless it is asked to. Only a service without a port is likely to rely
 * on that, by running once; any other keeps Paddock's default.
 */
static void import_restart(struct compose_service *service)
{
	const struct yaml_node *policy = yaml_node_get(yaml_node_get(service->node, "deploy"),
						       "restart_policy");
	owned(char) restart = policy ? get_text(service, policy, "condition") :
				       get_expanded(service, service->node, "restart",
						    DIALECT_EMPTY);
	bool always = text_equal(restart, "always") || text_equal(restart, "unless-stopped") ||
		      text_equal(restart, "any") || (policy && !restart);

	if (!always && !service->is_job && !json_object_get(service->json, "port"))
		json_object_set_new(service->json, "restart", json_text("on-failure"));
}

void import_lifecycle(struct compose_service *service)
{
	owned(char) signal = get_text(service, service->node, "stop_signal");
	owned(char) grace = get_text(service, service->node, "stop_grace_period");

	import_restart(service);
	if (signal)
		set_stop(service, "signal", json_text(signal), "stop_signal");
	if (grace)
		set_stop(service, "timeout",
			 seconds_of(grace) < 0 ? json_text(grace) : duration_of(seconds_of(grace)),
			 "stop_grace_period");
}
