#include "supervision/gateway_route.h"

#include "base/json.h"
#include "base/text.h"

enum { ROUTE_VERSION = 1 };

int gateway_route_write(const char *path, const struct gateway_route *route, struct error *err)
{
	owned(json) json = json_pack("{si ss ss ss ss? sI so}", "version", ROUTE_VERSION, "url",
				     route->url, "header", route->header, "prefix",
				     route->prefix ? route->prefix : "", "secret", route->secret,
				     "max_requests", (json_int_t)route->max_requests, "exempt",
				     json_from_strings(&route->exempt));

	return json_write(path, json, (struct file_options){ 0 }, err);
}

int gateway_route_read(const char *path, struct gateway_route *route, struct error *err)
{
	owned(json) json = NULL;

	if (json_read(path, &json, err) < 0 || json_check_version(json, ROUTE_VERSION, err) < 0)
		return -1;
	route->url = text_copy(json_get_text(json, "url"));
	route->header = text_copy(json_get_text(json, "header"));
	route->prefix = text_copy(json_get_text(json, "prefix"));
	route->secret = text_copy(json_get_text(json, "secret"));
	route->max_requests = (unsigned)json_get_number(json, "max_requests");
	json_get_strings(json, "exempt", &route->exempt);
	if (!route->url || !route->header || !route->prefix)
		return error_set(err, FAULT_INPUT, "'%s' is incomplete", path);
	return 0;
}

void gateway_route_release(struct gateway_route *route)
{
	free(route->url);
	free(route->header);
	free(route->prefix);
	free(route->secret);
	strings_release(&route->exempt);
	*route = (struct gateway_route){ 0 };
}
