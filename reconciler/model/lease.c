#include "model/lease.h"

#include "base/text.h"

void lease_release(struct lease *lease)
{
	free(lease->id);
	free(lease->stack);
	free(lease->incarnation);
	free(lease->token);
	pairs_release(&lease->permissions);
	*lease = (struct lease){ 0 };
}

void leases_release(struct leases *leases)
{
	list_each (lease, leases)
		lease_release(lease);
	free(leases->items);
	*leases = (struct leases){ 0 };
}

bool lease_is_wanted(const struct record *record, int64_t now)
{
	return record && record->release->spec->github.count > 0 && record_is_live(record) &&
	       !record->suspended && !record_is_ending(record) &&
	       (!record->expires || now < record->expires);
}

bool lease_is_allowed(const struct lease *lease, const struct record *record, int64_t now)
{
	if (!lease_is_wanted(record, now) || !text_equal(lease->stack, record->name) ||
	    !text_equal(lease->incarnation, record->incarnation))
		return false;
	list_each (permission, &lease->permissions) {
		const char *asked = pairs_get(&record->release->spec->github, permission->key);

		if (!text_equal(asked, permission->value) && !text_equal(asked, "write"))
			return false;
	}
	return true;
}

bool lease_is_exact(const struct lease *lease, const struct record *record)
{
	return pairs_equal(&lease->permissions, &record->release->spec->github);
}

int64_t lease_renewal(const struct lease *lease)
{
	return lease->issued + MAX((lease->expires - lease->issued) / 2, 1);
}

static bool is_better(const struct lease *a, const struct lease *b, const struct record *record)
{
	if (lease_is_exact(a, record) != lease_is_exact(b, record))
		return lease_is_exact(a, record);
	return a->issued > b->issued;
}

const struct lease *leases_best(const struct leases *leases, const struct record *record,
				int64_t now)
{
	const struct lease *best = NULL;

	list_each (lease, leases)
		if (lease->state == LEASE_ACTIVE && now < lease->expires &&
		    lease_is_allowed(lease, record, now) &&
		    (!best || is_better(lease, best, record)))
			best = lease;
	return best;
}
