/*
 * Builds the pieces of Caddy's JSON that routes are made of. A route has matchers and handlers, and
 * Caddy takes the routes of a list in order until a handler answers. Every function takes over the
 * JSON that it is given.
 */
#pragma once

#include "base/json.h"

/* An array of the arguments. A NULL among them is left out. */
#define caddy_list(...) \
	caddy_list_of((json_t *[]){ __VA_ARGS__ }, ARRAY_SIZE(((json_t *[]){ __VA_ARGS__ })))
json_t *caddy_list_of(json_t **items, size_t count);

/* With a NULL matcher, the route is for every request. */
json_t *caddy_route(json_t *matcher, json_t *handler);

/* Matchers. The groups of the expression become {http.regexp.NAME.1} and so on. */
json_t *caddy_match(const char *name, const char *placeholder, const char *expression);
json_t *caddy_not(json_t *matcher);

/* Handlers. */
json_t *caddy_subroute(json_t *routes);
json_t *caddy_set(const char *variable, const char *value);
/* `changes` is an object with any of "set", "delete" and "replace". */
json_t *caddy_change_headers(json_t *changes);
/* Answers with one line of plain text. */
json_t *caddy_page(int status, const char *text);
