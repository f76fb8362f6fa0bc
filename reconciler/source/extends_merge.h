/* Makes a whole document out of a chain of `extends`. */
#pragma once

#include "source/extends_chain.h"

/*
 * Fills the document, and reports what is wrong with the merge to the report of the chain's first
 * file. A chain with a fault gives an invalid document and no further problem. That document still
 * claims its name, and still has what can be known of its `children`.
 */
void extends_merge(const struct extends_chain *chain, struct spec_document *document,
		   struct report *report);
