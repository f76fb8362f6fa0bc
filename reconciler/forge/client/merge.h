/* Merges a pull request, by a method that the repository allows. */
#pragma once

#include "forge/client/forge.h"

/* The operation `merge`. */
int merge_pull(struct forge *forge, unsigned number, const char *head, bool *keeps_head,
	       struct error *err);
