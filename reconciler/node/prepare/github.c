#include "node/prepare/github.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "forge/forge.h"
#include "node/sandbox/credentials.h"
#include "node/storage/leases.h"

enum { ID_BYTES = 8 };

int github_mint(const struct order *order, struct error *err)
{
	const struct record *record = order->record;
	owned(forge) forge = NULL;
	scoped(lease) lease = {
		.id = random_hex(ID_BYTES),
		.stack = text_copy(record->name),
		.incarnation = text_copy(record->incarnation),
	};

	pairs_extend(&lease.permissions, &record->release->spec->github);
	if (forge_open(order->forge, order->repo, NULL, &forge, err) < 0 ||
	    forge_mint_token(forge, &lease.permissions, &lease.token, &lease.expires, err) < 0)
		return -1;
	lease.issued = clock_now();
	if (lease.expires <= lease.issued)
		error_set(err, FAULT_PASSING, "by this host's clock the token has already expired");
	else if (lease_save(order->data_dir, &lease, err) == 0)
		return 0;

	/* Nobody will know of it, so this is the only chance. */
	scoped(error) ignored = { 0 };

	forge_revoke_token(forge, lease.token, &ignored);
	return -1;
}

/* For the caller to free, or NULL. Of a lease that cannot be read, the daemon tells. */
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
	/* Either remedy is outside Git, where no commit announces it; so it is tried again. */
	if (!order->forge)
		return error_set(
			err, FAULT_PASSING,
			"'github' needs a host whose forge is GitHub, and this one's is not");
	return error_set(err, FAULT_PASSING, "cannot get a GitHub token: %s",
			 order->token_failure ? order->token_failure : "the last one has expired");
}

int github_provide(const struct work *work, struct error *err)
{
	owned(char) token = best_token(work->order, false);

	/* The daemon replaces the file too. Looking again ensures that its newer token stays. */
	for (;;) {
		if (credentials_set_github(work->host, work->record, token, err) < 0)
			return -1;

		owned(char) latest = best_token(work->order, false);

		if (text_equal(latest, token))
			return 0;
		text_set(&token, latest);
	}
}
