/*
 * Puts a host's comment and commit status on a pull request. It first reads what is there, so
 * neither a restart nor a deleted comment leads to a duplicate or a gap.
 */
#pragma once

#include "forge/client/forge.h"

enum { POSTING_DESCRIPTION_MAX = 140 }; /* in characters */

/* The operation `report`. */
int posting_report(struct forge *forge, const struct forge_report *report, struct error *err);

/* The text as a status can carry it: one line, cut between characters. The caller frees it. */
char *posting_fit_description(const char *text);
