#include "api/browser.h"

#include <fnmatch.h>
#include <string.h>

#include "api/console_files.h"
#include "api/front/protocol.h"
#include "api/http_response.h"
#include "base/text.h"

#define FILES_PATH "/console/"

/* Each of these gets index.html, whose script shows the view. console/router.js lists them too. */
static const char *const pages[] = { "/",     "/stacks/*", "/plan",    "/trail",
				     "/runs", "/runs/*",   "/sign-in", "/open" };

static const struct {
	const char *suffix, *type;
} types[] = {
	{ ".html", "text/html; charset=utf-8" },
	{ ".js", "text/javascript; charset=utf-8" },
	{ ".css", "text/css; charset=utf-8" },
	{ ".svg", "image/svg+xml" },
};

static const struct {
	const char *name, *value;
} headers[] = {
	/* With Trusted Types and no policy, the browser refuses to turn any text into markup. */
	{ "Content-Security-Policy",
	  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
	  "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
	  "require-trusted-types-for 'script'; trusted-types 'none'" },
	{ "Cross-Origin-Opener-Policy", "same-origin" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
	{ "Referrer-Policy", "no-referrer" },
	{ "X-Content-Type-Options", "nosniff" },
};

/* The name of the file that the path stands for, or NULL. */
static const char *file_name(const char *path)
{
	const char *name = text_after(path, FILES_PATH);

	for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
		if (fnmatch(pages[i], path, 0) == 0)
			return "index.html";
	return name && console_file(name) ? name : NULL;
}

static bool only_reads(const char *method)
{
	return text_equal(method, MHD_HTTP_METHOD_GET) || text_equal(method, MHD_HTTP_METHOD_HEAD);
}

bool browser_wants_console(const char *method, const char *path)
{
	return only_reads(method) && file_name(path);
}

enum MHD_Result browser_send_console(struct MHD_Connection *http, const char *path)
{
	const char *name = file_name(path), *text = console_file(name);
	struct MHD_Response *made = MHD_create_response_from_buffer(strlen(text), (char *)text,
								    MHD_RESPMEM_PERSISTENT);

	if (!made)
		out_of_memory();
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (text_ends_with(name, types[i].suffix))
			MHD_add_response_header(made, MHD_HTTP_HEADER_CONTENT_TYPE, types[i].type);
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		MHD_add_response_header(made, headers[i].name, headers[i].value);
	return http_response_queue(made, MHD_HTTP_OK, http);
}

bool browser_is_cross_origin(struct MHD_Connection *http, const char *method, const char *path)
{
	const char *site = MHD_lookup_connection_value(http, MHD_HEADER_KIND, "Sec-Fetch-Site");
	const char *mode = MHD_lookup_connection_value(http, MHD_HEADER_KIND, "Sec-Fetch-Mode");
	bool follows_link = only_reads(method) && text_equal(mode, "navigate");

	/* The front sends a visitor's own headers there, and that route judges them itself. */
	if (text_equal(path, FRONT_CHECK_PATH))
		return false;
	/* A preview is often on the same site as the console, so that counts as foreign too. */
	return (text_equal(site, "cross-site") || text_equal(site, "same-site")) && !follows_link;
}

enum MHD_Result browser_refuse_cross_origin(struct MHD_Connection *http)
{
	scoped(http_response) response = { 0 };

	http_response_set_refusal(&response, MHD_HTTP_FORBIDDEN,
				  "a page of another origin may not call this API");
	return http_response_send(&response, http);
}
