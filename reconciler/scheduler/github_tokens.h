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

#include "ledger/ledger.h"
#include "ledger/setup.h"
#include "model/order.h"
#include "node/node.h"

struct github_tokens *github_tokens_new(struct loop *loop, struct setup *setup,
					struct ledger *ledger, struct node *node);
void github_tokens_free(struct github_tokens *tokens);
void github_tokens_pass(struct github_tokens *tokens);

/*
 * Whether an operation that began then, and starts the stack's services, should wait
 * for a token. It waits for one try at most, and the daemon is woken after that.
 */
bool github_tokens_are_awaited(struct github_tokens *tokens, const struct record *record,
			       int64_t began_ms);
/* Sets what an executor knows of the forge. The order only borrows it. */
void github_tokens_fill_order(const struct github_tokens *tokens, struct order *order);
