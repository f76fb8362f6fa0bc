/* The `url` of a gateway. Its one spelling is SCHEME://HOST[:PORT][/PATH], without a final slash.
 */
#pragma once

#include "base/error.h"

/* No error quotes the URL, which may hold a password. */
int gateway_url_refine(char **url, struct error *err);
/* The host and port of a refined URL as an entry of `egress`, for the caller to free. */
char *gateway_url_destination(const char *url);
