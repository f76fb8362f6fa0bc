#include "status/gateway_status.h"

#include "spec/stack/gateways.h"

json_t *gateway_status(const struct node *node, const struct record *record)
{
	json_t *all = json_array();

	list_each (gateway, &record->release->spec->gateways) {
		owned(char) address = gateway_address(gateway);
		int64_t used = node_gateway_requests(node, record, gateway->name);
		json_t *requests = used < 0 ? json_null() : json_integer(used);
		json_t *limit = gateway->max_requests ? json_integer(gateway->max_requests) :
							json_null();

		json_array_append_new(all, json_pack("{ss ss ss so so}", "name", gateway->name,
						     "url", gateway->url, "address", address,
						     "requests", requests, "max_requests", limit));
	}
	return all;
}
