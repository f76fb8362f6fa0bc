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

/* Its time is not up, its stack has not ended, and the key that made it is still in force. */
bool passes_share_holds(const struct passes *passes, const struct share *share);
/* FAULT_DENIED once the session or the share has ended; FAULT_TRANSIENT if that is unknown. */
int passes_confirm(const struct passes *passes, const struct grounds *grounds, struct error *err);
/* What a pass for the site is signed for. It lasts until the ledger next changes. */
struct pass_scope passes_scope(const struct passes *passes, const struct site *site);
