/*
 * The open pull requests and what each means here. It adds their previews and the
 * requests to what the main branch declares, which gives tracker->desired.
 */
#pragma once

#include "desired/tracker.h"
#include "model/proposal.h"
#include "model/pull.h"

struct review {
	struct pull pull;
	char *main; /* the commit that the rest was worked out against; NULL before that */
	struct proposal proposal; /* without `merged` */
	json_t *plan;	 /* plan_between() for its merge; NULL on a conflict or a failure */
	bool lacks_head; /* it failed because its head has not been fetched yet */
	char *failure;	 /* why it could not be read, or NULL */
};

struct reviews *reviews_new(struct tracker *tracker);
void reviews_free(struct reviews *reviews);

/*
 * Call after each reading of the main branch, with the whole list of open pull
 * requests, or with NULL if there is no new one: then nothing is taken as closed.
 */
void reviews_update(struct reviews *reviews, const struct pulls *open);

/* Makes tracker->desired anew, once the main branch has been read. */
void reviews_compose(const struct reviews *reviews);
/*
 * What tracker->desired would come to with that reading as the main branch and those pull requests
 * open (NULL: unknown), for the caller to free. It changes nothing.
 */
struct desired *reviews_foresee(const struct reviews *reviews, const struct desired *main,
				const struct pulls *open);

/* Pull request's key -> struct review. */
const struct map *reviews_all(const struct reviews *reviews);
/* It has been worked out against the main branch as that is now. */
bool review_is_current(const struct reviews *reviews, const struct review *review);
bool reviews_are_current(const struct reviews *reviews);
