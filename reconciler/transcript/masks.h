/*
 * Replaces the values of a stack's secrets with "***".
 *
 * A value must stay masked after it has been changed or withdrawn, when Paddock keeps no copy of
 * it. So a mask holds only a length and hashes (transcript/mask_set.h).
 *
 * Each line of a value is a mask of its own. So it is found whatever the line ends are, and also
 * behind the "+" of a patch. API keys, GitHub's tokens and JWTs are known by their form.
 */
#pragma once

#include "base/json.h"
#include "transcript/mask_set.h"

#define MASKED "***"

/* A zeroed one is empty. */
struct masks {
	struct mask_set set;
	bool changed; /* since they were loaded */
};

void masks_release(struct masks *masks);

/* Adds those that were saved for the incarnation. A file that cannot be read is logged. */
void masks_load(const char *data_dir, const char *incarnation, struct masks *masks);
/* Replaces the incarnation's file. It is not durable yet. */
int masks_save(const char *data_dir, const char *incarnation, const struct masks *masks,
	       struct error *err);

void masks_add_secret(struct masks *masks, const char *value);
/* Adds the values of an object of variables, which may be NULL. */
void masks_add_variables(struct masks *masks, const json_t *env);

/* The sides on which bytes were cut out of something longer. */
enum cut_side { CUT_NOWHERE, CUT_AT_START, CUT_AT_END };

/*
 * Adds the bytes to `into`, masked. A cut may go through a value, and a piece of one cannot be
 * recognised. So the rest of the line at a cut is left out, as far as a value could reach. Returns
 * how many bytes that was.
 */
size_t masks_apply(const struct masks *masks, const struct buffer *bytes, enum cut_side cut,
		   struct buffer *into);
/* The same for a whole text. The caller frees the result. */
char *masks_apply_to_text(const struct masks *masks, const char *text);
