#include "node/front/caddy_routes.h"

#include <ctype.h>

#include "api/front/protocol.h"
#include "base/text.h"
#include "model/site_file.h"
#include "node/front/caddy_credentials.h"
#include "node/front/caddy_json.h"
#include "node/front/caddy_paths.h"
#include "spec/host/url_pattern.h"

/* A name becomes part of a path, so it has no slash and no empty label. */
#define NAME "[a-z0-9-]+(?:\\.[a-z0-9-]+)*"
#define HOST "{http.request.host}"

/*
 * Paths are relative to the data directory, in which Caddy runs, so that the longest names fit in a
 * socket's address. Caddy pools connections by that address, and thus by stack and not by host
 * name.
 */
#define API_SOCKET "unix/" LAYOUT_SOCKET
#define STACK_SOCKET "unix/" LAYOUT_INGRESS "/{http.regexp.site.2}.sock"

#define SITE_FILE \
	"/(" SITE_GATE_OPEN "|" SITE_GATE_CHECKED "|" SITE_GATE_PRIVATE ")\\.([a-z0-9-]+)" \
	"(?:\\" SITE_DOMAIN_SUFFIX ")?$"
#define GATE "{http.regexp.site.1}"
#define SITES_ROOT CADDY_DATA_MOUNT "/" SITE_FILES

/* After this long without an answer to the check, the API counts as out of reach. */
#define CHECK_TIMEOUT "15s"
/* Shorter than the time after which common servers close one, so no request meets that close. */
#define IDLE_CONNECTION_TIMEOUT "1s"

static json_t *unknown_name(void)
{
	return caddy_page(404, "There is no site with this name.");
}

static json_t *has_path(const char *path, const char *other)
{
	return json_pack("{s[ss*]}", "path", path, other);
}

static json_t *equals(const char *variable, const char *value)
{
	return json_pack("{s{s[s]}}", "vars", variable, value);
}

/* Caddy has no placeholder for lower case. */
static json_t *lower_host(void)
{
	json_t *letters = json_array();

	for (int letter = 'A'; letter <= 'Z'; letter++)
		json_array_append_new(letters,
				      json_pack("{so so}", "search", json_sprintf("%c", letter),
						"replace", json_sprintf("%c", tolower(letter))));
	return caddy_route(caddy_match("upper", HOST, "[A-Z]"),
			   caddy_change_headers(json_pack("{s{so}}", "replace", "Host", letters)));
}

static json_t *require_host_name(void)
{
	return caddy_route(caddy_not(caddy_match("host", "{http.request.hostport}",
						 "^" NAME "(:[0-9]+)?$")),
			   unknown_name());
}

/* It looks twice, since a file can be renamed between being listed and being found. */
static json_t *has_site_file(const char *name)
{
	return json_pack("{s{ss s[s++ s++]}}", "file", "root", SITES_ROOT, "try_files", "/", name,
			 "/*", "/", name, "/*");
}

/* NULL unless the console is reached by HTTPS. */
static json_t *if_console(const struct config *config, const char *name, json_t *handler)
{
	const char *console = config->limits.console_name;

	if (console && text_after(config->console.url, "https://"))
		return caddy_route(equals(name, console), handler);
	json_decref(handler);
	return NULL;
}

static json_t *proxy_to(const char *socket)
{
	return json_pack("{ss s[{ss}] s{ss sb s{ss}}}", "handler", "reverse_proxy", "upstreams",
			 "dial", socket, "transport", "protocol", "http", "compression", false,
			 "keep_alive", "idle_timeout", IDLE_CONNECTION_TIMEOUT);
}

/* Caddy then sets X-Forwarded-For, -Host and -Proto. Some servers read "_" as "-". */
static json_t *remove_forwarding_headers(void)
{
	return caddy_change_headers(json_pack("{s[sssss]}", "delete", "X-Forwarded*",
					      "X_Forwarded*", "Forwarded", "X-Real-Ip",
					      "X_Real_Ip"));
}

/* Sends the API the request's headers. Unless it answers 204, its response is the visitor's. */
static json_t *ask_api(void)
{
	json_t *proxy = proxy_to(API_SOCKET);

	json_object_set_new(json_object_get(proxy, "transport"), "response_header_timeout",
			    json_string(CHECK_TIMEOUT));
	/* Further checks wait in Caddy, since the API closes connections beyond twice as many. */
	json_object_set_new(json_object_get(proxy, "transport"), "max_conns_per_host",
			    json_integer(1024));
	json_object_set_new(proxy, "rewrite",
			    json_pack("{ss ss}", "method", "GET", "uri", FRONT_CHECK_PATH "?"));
	json_object_set_new(proxy, "headers",
			    json_pack("{s{s{s[s] s[s]} s[sss]}}", "request", "set",
				      "X-Forwarded-Method", "{http.request.method}",
				      "X-Forwarded-Uri", "{http.request.uri}", "delete",
				      "Connection", "Upgrade", "Expect"));
	json_object_set_new(proxy, "handle_response",
			    json_pack("[{s{s[i]} s[o]}]", "match", "status_code", 204, "routes",
				      caddy_route(NULL, caddy_set("admitted", "yes"))));
	return proxy;
}

/*
 * The error routes decide what happens without the API; a request that passes them goes on to the
 * stack. They also get the errors of whatever follows the check, and must pass those on, or the
 * stack would be sent the request twice.
 */
static json_t *check(void)
{
	json_t *subroute = caddy_subroute(caddy_list(caddy_route(NULL, ask_api())));
	json_t *pass_on = json_pack("{ss ss}", "handler", "error", "error", "{http.error}");
	json_t *shut = caddy_page(503, "This site is private, and nobody can be let in just now. "
				       "Try again in a moment.");

	json_object_set_new(
		subroute, "errors",
		json_pack("{s[oo]}", "routes", caddy_route(equals("admitted", "yes"), pass_on),
			  caddy_route(caddy_not(equals(GATE, SITE_GATE_CHECKED)), shut)));
	return subroute;
}

/*
 * The API judges by the host name. If that has passed to another stack since the file was found,
 * its answer is not about the stack that this request would go to.
 */
static json_t *refuse_if_changed(void)
{
	json_t *is_there = json_pack("{s{ss s[s]}}", "file", "root", SITES_ROOT, "try_files",
				     "{http.vars.file}");

	return caddy_route(caddy_not(is_there),
			   caddy_page(503, "This site has just changed. Try again."));
}

/* A share link may be opened after its host name has passed to a public stack. */
static json_t *refuse_entry(void)
{
	return caddy_route(has_path(ENTER_PATH, NULL),
			   caddy_page(404, "This link no longer works."));
}

static json_t *serve_site(void)
{
	json_t *checks = caddy_list(caddy_route(NULL, check()), refuse_if_changed(),
				    caddy_route(has_path("/.paddock", "/.paddock/*"),
						caddy_page(404, "There is no such page.")));

	return caddy_subroute(caddy_list(
		caddy_route(caddy_not(equals(GATE, SITE_GATE_OPEN)), caddy_subroute(checks)),
		refuse_entry(), caddy_route(NULL, caddy_remove_credentials()),
		caddy_route(NULL, proxy_to(STACK_SOCKET))));
}

json_t *caddy_https_routes(const struct config *config)
{
	return caddy_list(
		lower_host(), require_host_name(), caddy_route(NULL, remove_forwarding_headers()),
		if_console(config, HOST, proxy_to(API_SOCKET)),
		caddy_route(has_site_file(HOST),
			    caddy_set("file", "{http.matchers.file.relative}")),
		caddy_route(caddy_match("site", "{http.vars.file}", SITE_FILE), serve_site()),
		caddy_route(NULL, unknown_name()));
}

/* The names of the wildcard get no certificates of their own, even while its files are unusable. */
static json_t *refuse_wildcard_names(const struct config *config, const char *name)
{
	if (!config->front.wildcard.cert_file)
		return NULL;

	owned(char) wildcard = url_pattern_wildcard(config->limits.url);
	owned(char) expression = text_format("^[^.]+\\Q%s\\E$", wildcard + 1);

	return caddy_route(caddy_match("wildcard", name, expression), unknown_name());
}

static json_t *answer_ask(const struct config *config)
{
	const char *name = "{http.regexp.ask.1}";
	json_t *yes = caddy_page(200, "This name may get a certificate.");
	json_t *known = caddy_list(refuse_wildcard_names(config, name),
				   if_console(config, name, json_incref(yes)),
				   caddy_route(has_site_file(name), yes));

	return caddy_subroute(caddy_list(
		caddy_route(caddy_match("ask", "{http.request.uri.query.domain}", "^(" NAME ")$"),
			    caddy_subroute(known))));
}

json_t *caddy_http_routes(const struct config *config, const char *own_ip)
{
	owned(char) url = config_front_url(config, HOST);
	json_t *redirect = json_pack("{ss si s{s[s+]}}", "handler", "static_response",
				     "status_code", 308, "headers", "Location", url,
				     "{http.request.uri}");
	json_t *is_ask = has_path(CADDY_ASK_PATH, NULL);

	json_object_update_new(is_ask, equals(HOST, own_ip));
	return caddy_list(caddy_route(is_ask, answer_ask(config)), lower_host(),
			  require_host_name(), if_console(config, HOST, json_incref(redirect)),
			  caddy_route(has_site_file(HOST), redirect),
			  caddy_route(NULL, unknown_name()));
}

json_t *caddy_error_routes(void)
{
	json_t *is_site = caddy_match("failed", "{http.vars.file}", SITE_FILE);

	return caddy_list(caddy_route(is_site,
				      caddy_page(502, "This site's service does not answer.")),
			  caddy_route(NULL, caddy_page(503, "Paddock is not running just now. "
							    "Try again in a moment.")));
}
