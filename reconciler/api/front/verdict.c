#include "api/front/verdict.h"

#include "api/front/page.h"
#include "api/front/protocol.h"
#include "api/front/visit.h"
#include "base/text.h"

#define COOKIE_ATTRIBUTES "Path=/; Secure; HttpOnly; SameSite=Lax"
#define REFRESHES "This page refreshes itself."
#define TRY_AGAIN "Try again in a moment."

enum { PREFLIGHT_MAX_AGE_S = 600 };

/* The verdicts that are pages. */
static const struct wording {
	unsigned status;
	const char *title;
	const char *text; /* for a browser */
	const char *hint; /* for any other client; or NULL */
	bool offers_sign_in;
	unsigned refresh_s;
} wordings[VERDICT_COUNT] = {
	[VERDICT_STRANGER] = { MHD_HTTP_UNAUTHORIZED, "This site is private",
			       "To open it, ask someone who runs it for a share link.",
			       "Open it in a browser, or send a Bearer token of an API key.",
			       .offers_sign_in = true },
	[VERDICT_BAD_TOKEN] = { MHD_HTTP_UNAUTHORIZED,
				"This site is private, and the token was refused",
				"Send a Bearer token of an API key.",
				"An application's own token goes in Authorization, and Paddock's "
				"then in Paddock-Authorization." },
	[VERDICT_WRONG_KEY] = { MHD_HTTP_FORBIDDEN, "This key may not read this site's stack",
				"Use a key that may." },
	[VERDICT_FOREIGN_PAGE] = { MHD_HTTP_FORBIDDEN, "This request came from another site's page",
				   "Only its own pages may send requests to a private site." },
	[VERDICT_SHARE_ENDED] = { MHD_HTTP_UNAUTHORIZED, "This share link no longer works",
				  "It has expired or been revoked, or its site has ended. "
				  "Ask whoever sent it for a new one.",
				  .offers_sign_in = true },
	[VERDICT_CODE_SPENT] = { MHD_HTTP_UNAUTHORIZED, "This address no longer works",
				 "It was good for one use, within a minute. Sign in, or open "
				 "your share link, again.",
				 .offers_sign_in = true },
	[VERDICT_NO_COOKIES] = { MHD_HTTP_FORBIDDEN, "This site needs a cookie",
				 "It is private, and your browser did not keep the cookie that "
				 "opens it. Allow cookies for it, and try again.",
				 "Keep cookies while following the redirects." },
	[VERDICT_UNDECIDED] = { MHD_HTTP_SERVICE_UNAVAILABLE, "Access cannot be checked just now",
				"This site is private, and stays shut until it is known who may "
				"enter. " REFRESHES,
				TRY_AGAIN, .refresh_s = 10 },
	[VERDICT_NOT_FOUND] = { MHD_HTTP_NOT_FOUND, "There is nothing at this address",
				"Check it for a mistake." },
	[VERDICT_ASLEEP] = { MHD_HTTP_SERVICE_UNAVAILABLE, "This preview is asleep, and is waking",
			     "It had not been used for a while. " REFRESHES, .refresh_s = 1 },
	[VERDICT_STARTING] = { MHD_HTTP_SERVICE_UNAVAILABLE, "This preview is starting",
			       "It is being provisioned. " REFRESHES, TRY_AGAIN, .refresh_s = 2 },
	[VERDICT_WAITING] = { MHD_HTTP_SERVICE_UNAVAILABLE, "This preview is waiting to start",
			      "It starts by itself once it can. " REFRESHES, TRY_AGAIN,
			      .refresh_s = 5 },
	[VERDICT_EXPIRED] = { MHD_HTTP_GONE, "This preview has expired",
			      "Its time was up, so it was stopped. A renewal starts it afresh." },
	[VERDICT_REMOVED] = { MHD_HTTP_GONE, "This preview is being removed",
			      "It is no longer declared or requested." },
	[VERDICT_FAILED] = { MHD_HTTP_SERVICE_UNAVAILABLE, "This preview has failed",
			     "It does not serve until that is mended." },
};

static const char failed_but_serves[] =
	"You can go on, but what you get may be broken, or an earlier version.";

/* The console's page that gets a pass for this site, for the caller to free; or NULL. */
static char *sign_in_url(struct MHD_Connection *http, const json_t *verdict)
{
	const char *console = json_get_text(verdict, "sign_in");

	if (!console)
		return NULL;

	owned(char) site = visit_site(http);
	owned(char) path = text_url_escape(visit_path(http));

	return text_format("%s/open?site=%s&path=%s", console, site, path);
}

static void show_page(struct MHD_Connection *http, const struct wording *wording,
		      const json_t *verdict, struct http_response *response)
{
	bool serves = json_get_flag(verdict, "serves");
	owned(char) site = visit_site(http);
	owned(char) sign_in = wording->offers_sign_in ? sign_in_url(http, verdict) : NULL;
	owned(char) anyway = serves ? text_format(DISMISS_PATH "%s", visit_path(http)) : NULL;
	struct page page = { site ? site : "", wording->title, wording->hint,
			     json_get_text(verdict, "reason") };

	response->status = wording->status;
	if (wording->refresh_s)
		pairs_setf(&response->headers, MHD_HTTP_HEADER_RETRY_AFTER, "%u",
			   wording->refresh_s);
	if (!visit_wants_page(http)) {
		page_write_line(&page, response);
		return;
	}
	if (wording->refresh_s)
		pairs_setf(&response->headers, "Refresh", "%u", wording->refresh_s);
	page.text = serves ? failed_but_serves : wording->text;
	page.links[0] = sign_in ? (struct page_link){ "Sign in", sign_in } :
				  (struct page_link){ "See it in the console",
						      json_get_text(verdict, "details") };
	page.links[1] = (struct page_link){ "Open it anyway", anyway };
	page_write_html(&page, response);
}

static void redirect(struct http_response *response, const char *url, const char *path)
{
	response->status = MHD_HTTP_SEE_OTHER;
	pairs_setf(&response->headers, MHD_HTTP_HEADER_LOCATION, "%s%s", url, path);
}

/* The cookie outlasts any share. It is the reconciler that ends a pass. */
static void set_cookie(struct http_response *response, const char *name, const char *value)
{
	if (value)
		pairs_setf(&response->headers, MHD_HTTP_HEADER_SET_COOKIE,
			   "%s=%s; Max-Age=%d; " COOKIE_ATTRIBUTES, name, value, 2 * SHARE_MAX_S);
}

static void echo_header(struct MHD_Connection *http, const char *name,
			struct http_response *response, const char *as)
{
	const char *value = visit_header(http, name);

	if (value)
		pairs_set(&response->headers, as, value);
}

static void allow_request(struct MHD_Connection *http, struct http_response *response)
{
	response->status = MHD_HTTP_OK;
	echo_header(http, MHD_HTTP_HEADER_ORIGIN, response, "Access-Control-Allow-Origin");
	echo_header(http, "Access-Control-Request-Method", response,
		    "Access-Control-Allow-Methods");
	echo_header(http, "Access-Control-Request-Headers", response,
		    "Access-Control-Allow-Headers");
	pairs_set(&response->headers, "Access-Control-Allow-Credentials", "true");
	pairs_setf(&response->headers, "Access-Control-Max-Age", "%d", PREFLIGHT_MAX_AGE_S);
}

static void respond(struct MHD_Connection *http, enum verdict kind, const json_t *verdict,
		    struct http_response *response)
{
	bool signs_in = kind == VERDICT_STRANGER && visit_is_navigation(http);
	owned(char) sign_in = signs_in ? sign_in_url(http, verdict) : NULL;

	if (sign_in) {
		redirect(response, sign_in, "");
	} else if (kind == VERDICT_REDIRECT) {
		redirect(response, json_get_text(verdict, "url"), "");
		set_cookie(response, PASS_COOKIE, json_get_text(verdict, "pass"));
	} else if (kind == VERDICT_DISMISSED) {
		redirect(response, json_get_text(verdict, "url"), visit_path(http));
		set_cookie(response, DISMISSED_COOKIE, json_get_text(verdict, "dismissed"));
	} else if (kind == VERDICT_PREFLIGHT) {
		allow_request(http, response);
	} else {
		show_page(http, &wordings[kind], verdict, response);
	}
}

/* A refusal of the call has no verdict. */
static enum verdict kind_of(const json_t *verdict)
{
	int kind = text_index(json_get_text(verdict, "verdict"), verdict_names, VERDICT_COUNT);

	return kind < 0 ? VERDICT_UNDECIDED : (enum verdict)kind;
}

void verdict_to_response(struct MHD_Connection *http, struct http_response *response)
{
	owned(json) verdict = json_loads(buffer_text(&response->body), 0, NULL);
	enum verdict kind = kind_of(verdict);

	http_response_release(response);
	*response = (struct http_response){ 0 };
	if (kind == VERDICT_SERVE) {
		response->status = MHD_HTTP_NO_CONTENT;
		return;
	}
	/* The address of a page may hold a share's secret. */
	pairs_set(&response->headers, "Referrer-Policy", "no-referrer");
	pairs_set(&response->headers, "X-Content-Type-Options", "nosniff");
	respond(http, kind, verdict, response);
}
