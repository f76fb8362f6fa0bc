/* The host's `url`: how the world outside names a published service. */
#pragma once

#include "spec/fields/field.h"

#define URL_PATTERN_EXAMPLE "https://{service}--{stack}.preview.example.com"

extern const struct type type_url_pattern; /* char *, with no slash at its end */

/* Fills in the pattern, for the caller to free. NULL if that makes a name too long for DNS. */
char *url_expand(const char *pattern, const char *stack, const char *service);
/* The URL's host name in lower case, for the caller to free. NULL for NULL. */
char *url_host_name(const char *url);
/* The port that a URL or a pattern names, or 0. */
unsigned url_port(const char *url);

/* Services of two stacks could get the same URL from it. */
bool url_pattern_is_ambiguous(const char *pattern);
/* The name "*.DOMAIN" that covers all of its host names, for the caller to free; or NULL. */
char *url_pattern_wildcard(const char *pattern);
