/*
 * Root's part in making a checkout (model/checkout.h). It stages the sources and a pack of the
 * history in a directory that the stack cannot reach yet. Git, in the sandbox, makes a clone of
 * that, and root then puts it in place. Every function can be run again after a crash.
 */
#pragma once

#include "model/record.h"

/* Below the staged directory. It has the checkout's commit and its ancestors, and nothing else. */
#define CHECKOUT_PACK ".git/objects/pack/pack-history.pack"

/* The staged directory, for the caller to free. */
char *checkout_files_staged_path(const char *data_dir, const struct record *record);

/* Each source gets what its /src would have without a checkout, so its build must have passed. */
int checkout_files_stage(const char *data_dir, const struct record *record, struct error *err);
/* Makes the staged directory the checkout, durably. Nothing may still run in it. */
int checkout_files_place(const char *data_dir, const struct record *record, struct error *err);
