/*
 * What paddock-api answers by itself, without the reconciler: a request for a file of the console,
 * and a request that a page of another origin has made a browser send.
 */
#pragma once

#include <microhttpd.h>
#include <stdbool.h>

/* The console is the same for everyone. All that it shows comes from the API, with a token. */
bool browser_wants_console(const char *method, const char *path);
enum MHD_Result browser_send_console(struct MHD_Connection *http, const char *path);

/*
 * The API takes no cookie, so such a request would have no rights anyway. It is refused all the
 * same, since a proxy could add credentials to it, and some routes are open to anyone.
 */
bool browser_is_cross_origin(struct MHD_Connection *http, const char *method, const char *path);
enum MHD_Result browser_refuse_cross_origin(struct MHD_Connection *http);
