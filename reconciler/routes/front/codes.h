/*
 * The codes with which a browser gets its passes. Only a site's own response can set its cookie, so
 * an entry leads through the stack's sites, with a new code for each.
 *
 * A code is in a URL, which the stack's service worker can see. So it works once, within a minute,
 * and at one site. Codes are kept only in memory.
 */
#pragma once

#include "base/strings.h"
#include "identity/pass.h"

/* A browser's way through the sites of a stack. */
struct site_entry {
	struct grounds grounds;
	char *incarnation;
	struct strings stops; /* the sites still to visit; the code is for the first */
	char *path;	      /* where it ends, at the last of them */
};

void site_entry_free(struct site_entry *entry);
DEFINE_OWNED(site_entry)

/* Zeroed is empty. */
struct codes {
	struct code {
		char *hash;
		int64_t deadline_ms;
		struct site_entry *entry;
	} * items; /* the oldest first */
	size_t count;
};

void codes_release(struct codes *codes);

/* Takes the entry, and returns its code for the caller to free. It may end an older code. */
char *codes_issue(struct codes *codes, struct site_entry *entry);
/* Ends the code, and gives the caller its entry. NULL if it is not in force at that site. */
struct site_entry *codes_redeem(struct codes *codes, const char *code, const char *site);
