/*
 * The state behind private sites, and whether a pass or a share still holds. The files of this
 * folder share it; the rest of the reconciler calls only the first three functions.
 */
#pragma once

#include "front/front.h"
#include "identity/shares.h"
#include "routes/front/codes.h"
#include "routes/front/wakings.h"
#include "routes/parts.h"

struct passes {
	const struct route_parts *parts;
	struct shares *shares;
	struct codes codes;
	struct wakings wakings;
	bool save_has_failed; /* and that has been logged */
};

int passes_open(const struct route_parts *parts, struct passes **out, struct error *err);
void passes_free(struct passes *passes);
DEFINE_OWNED(passes)
/*
 * Deletes the shares that have ended. Call it before the scheduler's pass: that could give a
 * removed stack's incarnation to a new stack, which must not get the shares with it.
 */
void passes_drop_ended(struct passes *passes);

/* Its time is not up, its stack has not ended, and its maker is not known to have lost the right.
 */
bool passes_share_holds(const struct passes *passes, const struct share *share);
/* The id of the session or the delegation behind the grounds; NULL if no person is. */
const char *passes_session_of(const struct passes *passes, const struct grounds *grounds);
/*
 * Counts as a use of the grounds. Fails with FAULT_DENIED once they have ended, and with
 * FAULT_TRANSIENT if the forge must first be asked about their person.
 */
int passes_confirm(const struct passes *passes, const struct grounds *grounds, struct error *err);
/* What a pass for the site is signed for. It lasts until the ledger next changes. */
struct pass_scope passes_scope(const struct passes *passes, const struct site *site);
