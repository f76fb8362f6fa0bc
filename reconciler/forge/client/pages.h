/* Lists that the API hands out a page at a time. */
#pragma once

#include "forge/client/call.h"

struct paging {
	const char *path; /* as for a call; it may have a query */
	/* Gives the little that is needed of an item. NULL keeps all of it. */
	json_t *(*reduce)(const json_t *item);
	/* Objects, or NULL: pages read before, and where those of this reading are put. */
	const json_t *cached;
	json_t *cache;
};

/* Gives the caller an array of the items of every page, or fails. */
int pages_read(struct forge *forge, const struct paging *paging, json_t **items, struct error *err);
