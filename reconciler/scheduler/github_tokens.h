/*
 * Keeps each stack that asks for a GitHub token supplied with one. A token's life is this:
 *
 *	1. paddock-forge mints it, and the reconciler stores it as a lease (model/lease.h).
 *	2. The lease is committed to the audit trail. Only then is the token put in the sandbox.
 *	3. Halfway through its life a successor is minted, and the token is left to expire.
 *
 * As soon as the stack's record allows less than a token does, the token is taken out of the
 * sandbox and revoked, whether or not a narrower one can be minted.
 *
 * None of this is an operation of the scheduler, so no long action on the stack delays it.
 */
#pragma once

#include "ledger/ledger.h"
#include "ledger/setup.h"
#include "model/order.h"
#include "node/node.h"

struct github_tokens *github_tokens_new(struct loop *loop, struct setup *setup,
					struct ledger *ledger, struct node *node);
void github_tokens_free(struct github_tokens *tokens);
/* Call it before the scheduler's pass, for the operations that wait, and again after it. */
void github_tokens_pass(struct github_tokens *tokens);

/*
 * Whether an operation that starts the stack's services should wait for a token. It waits for at
 * most one try to mint that ends after `began_ms`. The loop is woken when that try ends.
 */
bool github_tokens_are_awaited(struct github_tokens *tokens, const struct record *record,
			       int64_t began_ms);
/* Tells the order why its stack may lack a token. The order only borrows the text. */
void github_tokens_fill_order(const struct github_tokens *tokens, struct order *order);
