#include "node/prepare/github.h"

#include "base/clock.h"
#include "base/text.h"
#include "node/sandbox/credentials.h"
#include "node/storage/leases.h"

/* For the caller to free, or NULL. The reconciler reports a lease that cannot be read. */
static char *best_token(const struct order *order, bool exact)
{
	scoped(leases) leases = { 0 };
	scoped(error) ignored = { 0 };

	if (!lease_is_wanted(order->record, clock_now()))
		return NULL;
	leases_load(order->data_dir, &leases, &ignored);

	const struct lease *best = leases_best(&leases, order->record, clock_now());

	return best && (!exact || lease_is_exact(best, order->record)) ? text_copy(best->token) :
									 NULL;
}

int github_require(const struct order *order, struct error *err)
{
	owned(char) token = best_token(order, true);

	if (token || !lease_is_wanted(order->record, clock_now()))
		return 0;
	/* Both are FAULT_TRANSIENT, and so are retried, since the fix needs no new commit. */
	if (!order->forge_mints_tokens)
		return error_set(
			err, FAULT_TRANSIENT,
			"'github' needs a host whose forge is GitHub, and this one's is not");
	return error_set(err, FAULT_TRANSIENT, "cannot get a GitHub token: %s",
			 order->token_failure ? order->token_failure : "the last one has expired");
}

int github_provide(const struct work *work, struct error *err)
{
	owned(char) token = best_token(work->order, false);

	/*
	 * The reconciler replaces the file too. Looking again ensures that its newer token stays.
	 */
	for (;;) {
		if (credentials_set_github(work->host, work->record, token, err) < 0)
			return -1;

		owned(char) latest = best_token(work->order, false);

		if (text_equal(latest, token))
			return 0;
		text_set(&token, latest);
	}
}
