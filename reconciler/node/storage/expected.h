/*
 * Working out which files an incarnation must have. Normally its inventory lists them. If it has
 * none, because an earlier Paddock made it or because that file is lost too, they are derived from
 * its record.
 */
#pragma once

#include "base/map.h"
#include "model/record.h"

/* True while the incarnation is new, so that nothing has run on its files. */
bool expected_is_nothing(const char *data_dir, const struct record *record);
/* Adds their names, which are relative to the incarnation's directory. */
int expected_list(const char *data_dir, const struct record *record, struct strings *names,
		  struct error *err);

/* Puts what is there now on the inventory. The stack's files must be prepared and mounted. */
int expected_update(const char *data_dir, const struct record *record, struct error *err);
/*
 * Writes an inventory for an incarnation that has run but has none, whatever state its files are
 * in.
 */
int expected_adopt(const char *data_dir, const struct record *record, struct error *err);
/*
 * Does that for every record. Call it before any action can replace a release. A failure is only
 * logged.
 */
void expected_adopt_all(const char *data_dir, const struct map *records);

/* The last release that was ready on the incarnation's data, or NULL if the record has none. */
struct release *expected_ready_release(const struct record *record);
