#include "api/front/page.h"

#include <string.h>

#include "base/random.h"
#include "base/text.h"

enum { NONCE_BYTES = 16 };

static const char style[] =
	":root{color-scheme:light dark;--back:#f7f7f5;--text:#1c1f23;--quiet:#585f68;"
	"--line:#d9dbde;--link:#0b5cad}"
	"@media(prefers-color-scheme:dark){:root{--back:#15171a;--text:#e6e8ea;--quiet:#a0a7b0;"
	"--line:#363a40;--link:#7db8f7}}"
	"body{margin:0;background:var(--back);color:var(--text);"
	"font:1rem/1.55 system-ui,sans-serif;overflow-wrap:anywhere}"
	"main{max-width:34rem;margin:18vh auto 2rem;padding:0 1.5rem}"
	"h1{margin:.25rem 0 .75rem;font-size:1.5rem;font-weight:600;line-height:1.25}"
	"small{color:var(--quiet);font-size:.875rem}"
	"pre{padding:.75rem 1rem;border:1px solid var(--line);border-radius:.375rem;"
	"font-size:.875rem;white-space:pre-wrap}"
	"a{display:inline-block;margin:.25rem 1.5rem .25rem 0;color:var(--link)}";

/* Adds the text between two pieces of markup. It is safe in an element and in an attribute. */
static void add_text(struct buffer *html, const char *before, const char *text, const char *after)
{
	buffer_add_text(html, before);
	for (; *text; text++)
		if (strchr("&<>\"'", *text))
			buffer_printf(html, "&#%d;", *text);
		else
			buffer_add(html, text, 1);
	buffer_add_text(html, after);
}

void page_write_html(const struct page *page, struct http_response *response)
{
	owned(char) nonce = random_hex(NONCE_BYTES);
	struct buffer *html = &response->body;

	text_set(&response->type, "text/html; charset=utf-8");
	pairs_setf(&response->headers, "Content-Security-Policy",
		   "default-src 'none'; style-src 'nonce-%s'; img-src data:; base-uri 'none'; "
		   "form-action 'none'; frame-ancestors 'none'",
		   nonce);
	buffer_printf(html,
		      "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
		      "<link rel=\"icon\" href=\"data:,\">\n<style nonce=\"%s\">%s</style>\n",
		      nonce, style);
	add_text(html, "<title>", page->title, "</title>\n<main>\n");
	add_text(html, "<small>", page->site, "</small>\n");
	add_text(html, "<h1>", page->title, "</h1>\n");
	add_text(html, "<p>", page->text, "</p>\n");
	if (page->reason)
		add_text(html, "<pre>", page->reason, "</pre>\n");
	for (const struct page_link *link = page->links; link < page->links + PAGE_LINKS_MAX;
	     link++) {
		if (!link->url)
			continue;
		add_text(html, "<a href=\"", link->url, "\">");
		add_text(html, "", link->label, "</a>\n");
	}
	buffer_add_text(html, "</main>\n</html>\n");
}

void page_write_line(const struct page *page, struct http_response *response)
{
	owned(char) reason = page->reason ? text_one_line(page->reason) : NULL;

	text_set(&response->type, "text/plain; charset=utf-8");
	buffer_printf(&response->body, "%s%s%s.%s%s\n", page->title, reason ? ": " : "",
		      reason ? reason : "", page->text ? " " : "", page->text ? page->text : "");
}
