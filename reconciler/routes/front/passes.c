#include "routes/front/passes.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "model/layout.h"
#include "routes/caller.h"
#include "routes/signin/sign_ins.h"

int passes_open(const struct route_parts *parts, struct passes **out, struct error *err)
{
	owned(char) path = layout_path(parts->setup->data_dir, LAYOUT_SHARES);
	struct shares *shares = NULL;

	if (shares_open(path, &shares, err) < 0)
		return -1;

	struct passes *passes = xalloc(sizeof(*passes));

	*passes = (struct passes){ parts, shares };
	wakings_init(&passes->wakings, loop_events(parts->loop), parts->node);
	*out = passes;
	return 0;
}

void passes_free(struct passes *passes)
{
	if (!passes)
		return;
	wakings_release(&passes->wakings);
	codes_release(&passes->codes);
	shares_free(passes->shares);
	free(passes);
}

/* For a person, this goes by the forge's last word, however old that is. */
static bool maker_has_right(const struct route_parts *parts, const struct share *share)
{
	const struct api_key *key = NULL;
	scoped(error) revoked = { 0 };

	if (share->delegation)
		return sign_ins_role(parts->sign_ins, share->delegation) >=
		       (stack_is_preview(parts, share->stack) ? PERSON_DEVELOPER : PERSON_ADMIN);
	return !share->key_id || keyring_by_id(parts->keyring, share->key_id, &key, &revoked) == 0;
}

bool passes_share_holds(const struct passes *passes, const struct share *share)
{
	const struct record *record = ledger_record(passes->parts->ledger, share->stack);

	return clock_now() < share->expires && record && record_is_in_service(record) &&
	       text_equal(record->incarnation, share->incarnation) &&
	       maker_has_right(passes->parts, share);
}

void passes_drop_ended(struct passes *passes)
{
	struct shares *shares = passes->shares;
	scoped(error) err = { 0 };

	for (size_t i = shares->by_id.count; i-- > 0;) {
		const struct share *share = shares->by_id.items[i].value;

		if (!passes_share_holds(passes, share))
			shares_drop(shares, share->id);
	}

	bool has_failed = shares->is_stale && shares_save(shares, &err) < 0;

	if (has_failed && !passes->save_has_failed)
		log_warning("cannot delete the shares that have ended: %s", err.text);
	passes->save_has_failed = has_failed;
}

const char *passes_session_of(const struct passes *passes, const struct grounds *grounds)
{
	if (grounds->kind == GROUNDS_SESSION)
		return grounds->id;

	const struct share *share = map_get(&passes->shares->by_id, grounds->id);

	return share ? share->delegation : NULL;
}

int passes_confirm(const struct passes *passes, const struct grounds *grounds, struct error *err)
{
	const char *session_id = passes_session_of(passes, grounds);

	if (grounds->kind == GROUNDS_SHARE) {
		const struct share *share = map_get(&passes->shares->by_id, grounds->id);

		if (!share || !passes_share_holds(passes, share))
			return error_set(err, FAULT_DENIED, "the share has ended");
	}
	return session_id ? sign_ins_confirm(passes->parts->sign_ins, session_id, err) : 0;
}

struct pass_scope passes_scope(const struct passes *passes, const struct site *site)
{
	const struct record *record = ledger_record(passes->parts->ledger, site->stack);

	return (struct pass_scope){ passes->shares->signing_secret, site->name,
				    record && record->incarnation ? record->incarnation : "" };
}
