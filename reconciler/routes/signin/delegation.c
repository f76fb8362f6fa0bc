#include "routes/signin/delegation.h"

#include "base/clock.h"
#include "base/text.h"

/* One lasts this much longer than it must, so that it also serves the person's next shares. */
enum { SPARE_S = 7 * 24 * 60 * 60 };

static bool stands_for(const struct session *each, const struct session *session)
{
	return each->is_delegation && session_is_live(each) &&
	       text_equal(each->actor, session->actor) && each->user_id == session->user_id &&
	       text_equal(each->key_id, session->key_id) && each->role == session->role;
}

int delegation_obtain(struct session_store *store, const struct session *session, int64_t until,
		      char **id, struct error *err)
{
	list_each (each, &store->sessions) {
		if (stands_for(each, session) && each->expires >= until) {
			*id = text_copy(each->id);
			return 0;
		}
	}

	struct session copy = *session;
	owned(char) token = NULL;

	copy.id = copy.hash = NULL;
	copy.is_delegation = true;
	copy.created = clock_now();
	copy.expires = until + SPARE_S;
	if (session_store_add(store, &copy, NULL, &token, err) < 0)
		return -1;
	*id = text_copy(session_store_by_token(store, token)->id);
	return 0;
}
