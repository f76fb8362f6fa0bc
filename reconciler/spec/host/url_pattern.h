/* The host's `url`: how the world outside names a published service. */
#pragma once

#include "spec/fields/field.h"

extern const struct type type_url_pattern; /* char *, with no slash at its end */

/* Fills in the pattern, for the caller to free. NULL if that makes a name too long for DNS. */
char *url_expand(const char *pattern, const char *stack, const char *service);
/* The URL's host name in lower case, for the caller to free. NULL for NULL. */
char *url_host_name(const char *url);
