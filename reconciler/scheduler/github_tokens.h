/*
 * Lends GitHub tokens to the stacks that ask for one. A token's life:
 *
 *	an executor of its own mints it, and keeps it as a lease (node/storage/leases.h);
 *	the lender commits that to the audit trail, and only then puts it in the sandbox;
 *	at half its life the next one follows, and it is left to expire;
 *	but as soon as the stack's record allows less than it does, it is taken out of the
 *	sandbox and revoked, whether or not a narrower one can be minted.
 *
 * All this goes on beside the queue, so no long action on the stack delays it.
 */
#pragma once

#include "daemon/daemon.h"

struct lender *lender_new(struct daemon *daemon);
void lender_free(struct lender *lender);
void lender_pass(struct lender *lender);

/*
 * Whether an operation that began then, and starts the stack's services, should wait
 * for a token. It waits for one try at most, and the daemon is woken after that.
 */
bool lender_is_awaited(struct lender *lender, const struct record *record, int64_t began_ms);
/* Sets what an executor knows of the forge. The order only borrows it. */
void lender_brief(const struct lender *lender, struct order *order);
