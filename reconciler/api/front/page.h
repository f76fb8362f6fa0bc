/* The plain pages that a visitor gets in place of a stack's own. They load nothing. */
#pragma once

#include "api/http_response.h"

enum { PAGE_LINKS_MAX = 2 };

/* Every member is plain text. */
struct page {
	const char *site;
	const char *title;
	const char *text;
	const char *reason; /* or NULL */
	struct page_link {
		const char *label;
		const char *url; /* NULL leaves the link out */
	} links[PAGE_LINKS_MAX];
};

/* Both give the response its body, and the headers that belong to that. */
void page_write_html(const struct page *page, struct http_response *response);
/* One line, for a client that is no browser. */
void page_write_line(const struct page *page, struct http_response *response);
