/*
 * Whether a visitor who has been let in reaches the stack, or gets a page that says why not. Only a
 * temporary stack has such pages.
 */
#pragma once

#include "routes/front/passes.h"

struct visitor {
	bool navigates;
	bool is_person;	       /* who has signed in, and so may learn why a stack has failed */
	const char *dismissed; /* names the failure that they have gone past; or NULL */
};

/* Both return a verdict. This one also wakes a sleeping stack that it turns a visitor away from. */
json_t *readiness_judge(struct passes *passes, const struct site *site,
			const struct visitor *visitor);
/* Lets a visitor go past the page about the stack's present failure. */
json_t *readiness_dismiss(const struct passes *passes, const struct site *site);
