#include "node/machine/connect.h"

#include "model/terms.h"
#include "node/caps/slices.h"
#include "node/machine/host_start.h"
#include "node/stopping/stop_order.h"

json_t *connect_arguments(const char *data_dir, const struct config *config)
{
	return json_pack("{ss si so}", "data_dir", data_dir, "runtime", (int)config->runtime,
			 "capacity", capacity_to_numbers(&config->limits.capacity));
}

int connect_handle(const json_t *arguments, json_t **result, struct error *err)
{
	const char *data_dir = json_get_text(arguments, "data_dir");
	enum runtime_kind runtime = (enum runtime_kind)json_get_number(arguments, "runtime");
	struct capacity capacity = { 0 };
	owned(host) host = NULL;

	if (codec_read(&codec_capacity, json_object_get(arguments, "capacity"), &capacity, err) <
		    0 ||
	    host_start(data_dir, runtime, &host, err) < 0 ||
	    slices_cap_host(host, &capacity, stop_order_stop_all, err) < 0 ||
	    stop_order_enable_at_shutdown(host, err) < 0)
		return -1;
	*result = json_object();
	return 0;
}
