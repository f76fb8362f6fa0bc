/* Reads the request that the front asks about. api/front/protocol.h says what a visit is. */
#pragma once

#include <microhttpd.h>

#include "base/memory.h"

/*
 * The visit as JSON, for the caller to free. `http` has the front's request, which carries the
 * visitor's headers. Its query is the visitor's too, and is ignored.
 */
char *visit_format(struct MHD_Connection *http);

/* A header of the visitor's, or NULL. */
const char *visit_header(struct MHD_Connection *http, const char *name);
/* The host name in lower case, for the caller to free; or NULL. */
char *visit_site(struct MHD_Connection *http);
/* The path and query at which the visitor wants to arrive; "/" if those are unfit for that. */
const char *visit_path(struct MHD_Connection *http);
/* A browser will show the response as a page. */
bool visit_wants_page(struct MHD_Connection *http);
/* That page is the whole window's, and a GET has asked for it, so it can be asked for again. */
bool visit_is_navigation(struct MHD_Connection *http);
