/*
 * Which files an incarnation must have. Its inventory says so. Where it has none, because an
 * earlier version of Paddock made it or because that file is gone too, its record does.
 */
#pragma once

#include "base/map.h"
#include "model/record.h"

/* Adds their names, which are relative to the incarnation's directory. */
int expected_list(const char *data_dir, const struct record *record, struct strings *names,
		  struct error *err);

/* Puts what is there now on the inventory. The stack's files must be prepared and mounted. */
int expected_update(const char *data_dir, const struct record *record, struct error *err);
/* Gives an incarnation that has run but has no inventory one, whatever state its files are in. */
int expected_adopt(const char *data_dir, const struct record *record, struct error *err);
/* Does that for every record, before an action can replace its release. A failure is logged. */
void expected_adopt_all(const char *data_dir, const struct map *records);

/* The last release that was ready on the incarnation's data, or NULL if the record has none. */
struct release *expected_ready_release(const struct record *record);
