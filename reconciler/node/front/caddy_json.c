#include "node/front/caddy_json.h"

json_t *caddy_list_of(json_t **items, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		if (items[i])
			json_array_append_new(list, items[i]);
	return list;
}

json_t *caddy_route(json_t *matcher, json_t *handler)
{
	return json_pack("{so* s[o]}", "match", matcher ? caddy_list(matcher) : NULL, "handle",
			 handler);
}

json_t *caddy_match(const char *name, const char *placeholder, const char *expression)
{
	return json_pack("{s{s{ss ss}}}", "vars_regexp", placeholder, "name", name, "pattern",
			 expression);
}

json_t *caddy_not(json_t *matcher)
{
	return json_pack("{s[o]}", "not", matcher);
}

json_t *caddy_subroute(json_t *routes)
{
	return json_pack("{ss so}", "handler", "subroute", "routes", routes);
}

json_t *caddy_set(const char *variable, const char *value)
{
	return json_pack("{ss ss}", "handler", "vars", variable, value);
}

json_t *caddy_change_headers(json_t *changes)
{
	return json_pack("{ss so}", "handler", "headers", "request", changes);
}

json_t *caddy_page(int status, const char *text)
{
	return json_pack("{ss si s{s[s] s[s]} ss+}", "handler", "static_response", "status_code",
			 status, "headers", "Content-Type", "text/plain; charset=utf-8",
			 "Cache-Control", "no-store", "body", text, "\n");
}
