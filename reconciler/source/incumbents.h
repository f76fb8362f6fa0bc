/*
 * Who has had each stack name and each domain so far, and so keeps it when another claims it too.
 *
 * It is kept as pairs of text: a stack's name -> its file, and a domain -> its stack's name. Only a
 * domain has a dot, so the two kinds of keys never meet.
 */
#pragma once

#include "model/release.h"

/* Notes that the release has its name and its domains, in place of whoever had them. */
void incumbents_add(struct pairs *incumbents, const struct release *release);
/* The same for a map of stack name -> struct release. */
void incumbents_add_all(struct pairs *incumbents, const struct map *releases);

/* Both take NULL, and return NULL if nobody has had it. */
const char *incumbent_file(const struct pairs *incumbents, const char *stack);
const char *incumbent_of_domain(const struct pairs *incumbents, const char *domain);
