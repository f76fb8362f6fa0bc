/*
 * Tells whether two URLs name one repository. An address is what remains of a URL without its
 * scheme and its credentials: "HOST[:PORT]/PATH", or "/PATH" on this machine. It is safe to print.
 */
#pragma once

#include "base/map.h"

/* The caller frees what these two return. */
char *repo_address(const char *url);
/* The address of a URL that starts with "./" or "../", as seen from the address `base`. */
char *repo_address_from(const char *base, const char *url);
bool repo_url_is_relative(const char *url);

/*
 * The key of the pair whose value is that address, or NULL. A final ".git" makes no difference.
 * If none is equal, a server's port and the case of its paths make none either, since SSH and
 * HTTPS have different ports and forges ignore case.
 */
const char *repo_address_find(const struct pairs *addresses, const char *address);
