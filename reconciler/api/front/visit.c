#include "api/front/visit.h"

#include <string.h>

#include "api/front/protocol.h"
#include "base/json.h"
#include "base/text.h"

#define SCHEME "Bearer "
/* What browsers send as the origin of a page that they will not name. */
#define UNKNOWN_ORIGIN "null"

const char *visit_header(struct MHD_Connection *http, const char *name)
{
	return MHD_lookup_connection_value(http, MHD_HEADER_KIND, name);
}

static bool has(struct MHD_Connection *http, const char *name, const char *value)
{
	return text_equal(visit_header(http, name), value);
}

static const char *uri_of(struct MHD_Connection *http)
{
	const char *uri = visit_header(http, "X-Forwarded-Uri");

	return uri ? uri : "/";
}

char *visit_site(struct MHD_Connection *http)
{
	const char *host = visit_header(http, "X-Forwarded-Host");
	char *name = host ? text_slice(host, strcspn(host, ":")) : NULL;

	text_lower(name);
	return name;
}

static enum visit_step step_of(const char *uri)
{
	if (!text_after(uri, OWN_PATHS))
		return STEP_STACK;
	if (text_after(uri, ENTER_PATH "?"))
		return STEP_ENTER;
	return text_after(uri, DISMISS_PATH "/") ? STEP_DISMISS : STEP_UNKNOWN;
}

const char *visit_path(struct MHD_Connection *http)
{
	const char *path = uri_of(http);

	if (step_of(path) == STEP_DISMISS)
		path += strlen(DISMISS_PATH);
	return site_path_is_valid(path) && step_of(path) == STEP_STACK ? path : "/";
}

bool visit_wants_page(struct MHD_Connection *http)
{
	const char *mode = visit_header(http, "Sec-Fetch-Mode");
	const char *accepted = visit_header(http, MHD_HTTP_HEADER_ACCEPT);

	if (mode)
		return text_equal(mode, "navigate");
	/* An older browser. A script can set Accept, but cannot hide Origin from another site. */
	return accepted && strstr(accepted, "text/html") &&
	       !visit_header(http, MHD_HTTP_HEADER_ORIGIN);
}

bool visit_is_navigation(struct MHD_Connection *http)
{
	const char *destination = visit_header(http, "Sec-Fetch-Dest");

	/* It is "empty" if the site's service worker has passed the navigation on. */
	return visit_wants_page(http) && has(http, "X-Forwarded-Method", MHD_HTTP_METHOD_GET) &&
	       (!destination || text_equal(destination, "document") ||
		text_equal(destination, "empty"));
}

/* In a list of NAME=VALUE, the first value of that name, for the caller to free; or NULL. */
static char *find_value(const char *list, const char *separator, const char *name)
{
	while (*list) {
		const char *rest = text_after(list + strspn(list, " "), name);

		if (rest && *rest == '=')
			return text_slice(rest + 1, strcspn(rest + 1, separator));
		list += strcspn(list, separator);
		list += strspn(list, separator);
	}
	return NULL;
}

/* The library's own parser gives up at a malformed cookie, which an application may well set. */
static char *find_cookie(struct MHD_Connection *http, const char *name)
{
	const char *cookies = visit_header(http, MHD_HTTP_HEADER_COOKIE);

	return cookies ? find_value(cookies, ";", name) : NULL;
}

static char *find_authorization(struct MHD_Connection *http)
{
	const char *value = visit_header(http, "Paddock-Authorization");

	if (!value)
		value = visit_header(http, MHD_HTTP_HEADER_AUTHORIZATION);
	return value && strncasecmp(value, SCHEME, strlen(SCHEME)) == 0 ? text_copy(value) : NULL;
}

static char *origin_of_url(const char *url)
{
	const char *host = text_after(url, "https://");

	return host ? text_slice(url, (size_t)(host - url) + strcspn(host, "/")) :
		      text_copy(UNKNOWN_ORIGIN);
}

/* NULL if the site's own page has caused the request, or no page has. */
static char *find_origin(struct MHD_Connection *http)
{
	const char *relation = visit_header(http, "Sec-Fetch-Site");
	const char *origin = visit_header(http, MHD_HTTP_HEADER_ORIGIN);
	const char *referrer = visit_header(http, MHD_HTTP_HEADER_REFERER);

	if (text_equal(relation, "same-origin") || text_equal(relation, "none"))
		return NULL;
	if (!relation && !origin && !referrer)
		return NULL;

	/* An image or a script is fetched without Origin. */
	owned(char) found = origin ? text_copy(origin) : origin_of_url(referrer ? referrer : "");

	return text_copy(strlen(found) <= VISIT_TEXT_MAX ? found : UNKNOWN_ORIGIN);
}

/* Takes the text, which may be NULL. One that is too long cannot be valid, and is left out. */
static void set_text(json_t *visit, const char *key, char *text)
{
	if (text && strlen(text) <= VISIT_TEXT_MAX)
		json_object_set_new(visit, key, json_text(text));
	free(text);
}

char *visit_format(struct MHD_Connection *http)
{
	enum visit_step step = step_of(uri_of(http));
	bool is_preflight = has(http, "X-Forwarded-Method", MHD_HTTP_METHOD_OPTIONS) &&
			    visit_header(http, MHD_HTTP_HEADER_ORIGIN) &&
			    visit_header(http, "Access-Control-Request-Method");
	owned(json) visit = json_pack("{ss sb sb}", "step", visit_step_names[step], "navigation",
				      visit_is_navigation(http), "preflight", is_preflight);

	set_text(visit, "site", visit_site(http));
	set_text(visit, "pass", find_cookie(http, PASS_COOKIE));
	set_text(visit, "dismissed", find_cookie(http, DISMISSED_COOKIE));
	set_text(visit, "authorization", find_authorization(http));
	set_text(visit, "from", find_origin(http));
	if (step == STEP_ENTER) {
		const char *query = text_after(uri_of(http), ENTER_PATH "?");

		set_text(visit, "code", find_value(query, "&", "code"));
		set_text(visit, "share", find_value(query, "&", "share"));
	}
	return json_canonical(visit);
}
