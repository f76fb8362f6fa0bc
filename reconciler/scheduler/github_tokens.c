#include "scheduler/github_tokens.h"

#include <string.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/text.h"
#include "forge/queue.h"
#include "loop/alarm.h"
#include "loop/backoff.h"
#include "worker/subprocess.h"

enum { MINTS_MAX = 4, MINT_TIMEOUT_MS = 45 * 1000, SOON_MS = 250, LATER_S = 10 };

/* The minting for one stack. */
struct borrower {
	struct github_tokens *lender;
	struct subprocess *minter;
	bool urgent; /* an operation waits, so the back-off does not count */
	int64_t tried_ms;
	char *failure; /* of the last try, or NULL */
	struct backoff backoff;
};

struct github_tokens {
	struct loop *loop;
	const struct setup *setup;
	struct ledger *ledger;
	struct node *node;
	json_t *forge; /* NULL unless it is GitHub */
	struct leases leases;
	bool loaded;	      /* `leases` has all that the disk has */
	struct map borrowers; /* stack name -> struct borrower */
	unsigned minting;
	/* Its own, so that revoking waits for no other errand, no mint and no rate limit of theirs.
	 */
	struct forge_queue *revoker;
	struct strings revoking; /* the leases in the errand that is under way */
	char *revoke_failure;
	struct backoff revoke_backoff;
	struct alarm tick;
};

static const struct record *record_of(const struct github_tokens *lender, const char *stack)
{
	return ledger_record(lender->ledger, stack);
}

static void borrower_free(struct borrower *borrower)
{
	subprocess_free(borrower->minter);
	free(borrower->failure);
	free(borrower);
}

static struct borrower *borrower_for(struct github_tokens *lender, const char *stack)
{
	struct borrower *borrower = map_get(&lender->borrowers, stack);

	if (!borrower) {
		borrower = xalloc(sizeof(*borrower));
		borrower->lender = lender;
		map_put(&lender->borrowers, stack, borrower);
	}
	return borrower;
}

static const struct lease *exact_lease(const struct github_tokens *lender,
				       const struct record *record)
{
	const struct lease *best = leases_best(&lender->leases, record, clock_now());

	return best && lease_is_exact(best, record) ? best : NULL;
}

/* Returns once the entry is durable. */
static int audit(const struct github_tokens *lender, enum action_kind kind,
		 const struct lease *lease, struct error *err)
{
	const struct record *record = record_of(lender, lease->stack);
	owned(action) action = action_new(kind, lease->stack, ACTOR_PADDOCK,
					  record ? record->release->revision : NULL);
	owned(char) expires = clock_format(lease->expires);
	scoped(strings) permissions = { 0 };

	list_each (permission, &lease->permissions)
		strings_addf(&permissions, "%s: %s", permission->key, permission->value);

	owned(char) list = strings_join(&permissions, ", ");

	action->why = text_format("GitHub token %s (%s) is %s %s.", lease->id, list,
				  kind == ACTION_MINT ? "valid until" :
							"revoked; it was to last until",
				  expires);
	ledger_enact(lender->ledger, action);
	loop_wake(lender->loop);
	return ledger_flush(lender->ledger, err);
}

/* It holds even if it cannot be saved, and is worked out again after a restart. */
static int advance(const struct github_tokens *lender, struct lease *lease, enum lease_state state,
		   struct error *err)
{
	lease->state = state;
	return node_save_lease(lender->node, lease, err);
}

static int tend(struct github_tokens *lender, struct lease *lease, int64_t now, struct error *err)
{

	if (lease->state == LEASE_NEW) {
		/* While the trail cannot be written, each try would only add another entry. */
		if (ledger_flush(lender->ledger, err) < 0 ||
		    audit(lender, ACTION_MINT, lease, err) < 0 ||
		    advance(lender, lease, LEASE_ACTIVE, err) < 0)
			return -1;
		failpoint("lender.token-recorded");
	}
	if (now >= lease->expires) {
		lender->loaded = false;
		return node_remove_lease(lender->node, lease, err);
	}
	if (lease->state == LEASE_ACTIVE &&
	    !lease_is_allowed(lease, record_of(lender, lease->stack), now)) {
		lender->revoke_backoff = (struct backoff){ 0 };
		return advance(lender, lease, LEASE_VOID, err);
	}
	return 0;
}

/* A stack that may have no token at all is not served, so its file is removed here. */
static void withdraw(const struct github_tokens *lender, const struct lease *lease, int64_t now,
		     struct error *err)
{
	const struct record *record = record_of(lender, lease->stack);

	if (record && record_is_live(record) && !lease_is_wanted(record, now))
		node_set_github_token(lender->node, record, NULL, err);
}

static void on_minted(const struct subprocess_end *end, void *context)
{
	struct borrower *borrower = context;
	struct github_tokens *lender = borrower->lender;
	scoped(outcome) outcome = { 0 };
	scoped(error) err = { 0 };
	owned(json) json = NULL;

	borrower->minter = NULL;
	borrower->urgent = false;
	borrower->tried_ms = clock_monotonic_ms();
	lender->minting--;
	lender->loaded = false;
	if (json_parse(end->output, strlen(end->output), &json, &err) < 0 ||
	    outcome_from_json(json, &outcome, &err) < 0)
		outcome.summary = text_format("the process that asks the forge %s", end->how);
	text_set(&borrower->failure, outcome.result == RESULT_OK ? NULL : outcome.summary);
	if (borrower->failure)
		backoff_fail(&borrower->backoff);
	else
		borrower->backoff = (struct backoff){ 0 };
	loop_wake(lender->loop);
}

static void mint(struct github_tokens *lender, struct borrower *borrower, struct record *record)
{
	struct order order = {
		.kind = ACTION_MINT,
		.data_dir = lender->setup->data_dir,
		.stack = record->name,
		.record = record,
	};
	scoped(process) process = { 0 };
	scoped(error) err = { 0 };

	github_tokens_fill_order(lender, &order);

	owned(json) json = order_to_json(&order);
	owned(char) input = json_canonical(json);
	const struct subprocess_options options = {
		.input = input,
		.timeout_ms = MINT_TIMEOUT_MS,
		.shares_stderr = true,
		.ended = on_minted,
		.context = borrower,
	};

	lender->minting++;
	strings_add_many(&process.argv, "/proc/self/exe", "executor", action_name(order.kind),
			 record->name);
	if (subprocess_start(loop_events(lender->loop), &process, &options, &borrower->minter,
			     &err) < 0)
		on_minted(&(struct subprocess_end){ .how = "could not be started", .output = "" },
			  borrower);
}

static bool has_new_lease(const struct github_tokens *lender, const char *stack)
{
	list_each (lease, &lender->leases)
		if (lease->state == LEASE_NEW && text_equal(lease->stack, stack))
			return true;
	return false;
}

static void serve(struct github_tokens *lender, struct record *record, int64_t now,
		  struct error *err)
{
	struct borrower *borrower = borrower_for(lender, record->name);
	const struct lease *best = leases_best(&lender->leases, record, now);
	bool due = !best || !lease_is_exact(best, record) || now >= lease_renewal(best);

	node_set_github_token(lender->node, record, best ? best->token : NULL, err);
	if (!due) {
		text_set(&borrower->failure, NULL);
		borrower->urgent = false;
	}
	if (borrower->failure)
		error_set(err, FAULT_PASSING, "cannot get a GitHub token for stack '%s': %s",
			  record->name, borrower->failure);
	if (due && lender->forge && !borrower->minter && lender->minting < MINTS_MAX &&
	    (borrower->urgent || backoff_left_ms(&borrower->backoff) == 0) &&
	    !has_new_lease(lender, record->name))
		mint(lender, borrower, record);
}

/* One that is still minting is waited for, or its token would be lost to revocation. */
static void dismiss_borrowers(struct github_tokens *lender, int64_t now)
{
	scoped(strings) gone = { 0 };

	list_each (entry, &lender->borrowers)
		if (!((struct borrower *)entry->value)->minter &&
		    !lease_is_wanted(record_of(lender, entry->key), now))
			strings_add(&gone, entry->key);
	list_each (stack, &gone)
		borrower_free(map_remove(&lender->borrowers, *stack));
}

static void on_revoked(const json_t *answer UNUSED, struct error *failure, void *context)
{
	struct github_tokens *lender = context;
	scoped(error) err = { 0 };

	/* Revoking twice does no harm, so a lease stays until its end is on the trail. */
	list_each (lease, &lender->leases)
		if (!failure && strings_contain(&lender->revoking, lease->id) &&
		    (audit(lender, ACTION_REVOKE, lease, &err) < 0 ||
		     node_remove_lease(lender->node, lease, &err) < 0))
			failure = &err;
	text_set(&lender->revoke_failure, failure ? failure->text : NULL);
	if (failure)
		backoff_fail(&lender->revoke_backoff);
	else
		lender->revoke_backoff = (struct backoff){ 0 };
	strings_release(&lender->revoking);
	lender->loaded = false;
	loop_wake(lender->loop);
}

static void revoke_void(struct github_tokens *lender, struct error *err)
{
	bool ready = lender->forge && lender->revoking.count == 0 &&
		     backoff_left_ms(&lender->revoke_backoff) == 0;
	owned(json) tokens = json_array();
	bool owed = false;

	list_each (lease, &lender->leases) {
		if (lease->state != LEASE_VOID)
			continue;
		owed = true;
		if (lender->revoke_failure)
			error_set(err, FAULT_PASSING,
				  "cannot revoke a GitHub token of stack '%s': %s", lease->stack,
				  lender->revoke_failure);
		if (ready) {
			strings_add(&lender->revoking, lease->id);
			json_array_append_new(tokens,
					      json_pack("{so sI}", "token", json_text(lease->token),
							"issued", (json_int_t)lease->issued));
		}
	}
	if (!owed)
		text_set(&lender->revoke_failure, NULL);
	if (json_array_size(tokens) > 0)
		forge_queue_send(lender->revoker, "revoke", json_pack("{sO}", "tokens", tokens),
				 on_revoked, lender);
}

/* Moments are whole seconds, so the last second before one is watched closely. */
static int64_t next_tick_ms(const struct github_tokens *lender, int64_t now)
{
	int64_t left_s = lender->revoke_failure ? 1 : LATER_S;

	list_each (entry, &lender->borrowers) {
		const struct record *record = record_of(lender, entry->key);
		const struct lease *lease = exact_lease(lender, record);

		left_s = MIN(left_s, lease ? lease_renewal(lease) - now : 1);
	}
	return MAX((left_s - 1) * 1000, SOON_MS);
}

/* A failure with one lease or stack holds up no other; the last is the one that shows. */
void github_tokens_pass(struct github_tokens *lender)
{
	int64_t now = clock_now();
	scoped(error) err = { 0 };

	if (!lender->loaded) {
		leases_release(&lender->leases);
		lender->loaded = node_load_leases(lender->node, &lender->leases, &err) == 0;
	}
	list_each (lease, &lender->leases) {
		withdraw(lender, lease, now, &err);
		tend(lender, lease, now, &err);
	}
	list_each (entry, ledger_records(lender->ledger))
		if (lease_is_wanted(entry->value, now))
			serve(lender, entry->value, now, &err);
	dismiss_borrowers(lender, now);
	revoke_void(lender, &err);
	loop_set_trouble(lender->loop, TROUBLE_TOKEN, err.text ? &err : NULL);
	if (lender->leases.count > 0 || (lender->forge && lender->borrowers.count > 0))
		alarm_set(&lender->tick, next_tick_ms(lender, now));
}

bool github_tokens_are_awaited(struct github_tokens *lender, const struct record *record,
			       int64_t began_ms)
{
	if (!lender->forge || !lease_is_wanted(record, clock_now()) || exact_lease(lender, record))
		return false;

	struct borrower *borrower = borrower_for(lender, record->name);

	if (borrower->failure && borrower->tried_ms >= began_ms)
		return false;
	borrower->urgent = true;
	return true;
}

void github_tokens_fill_order(const struct github_tokens *lender, struct order *order)
{
	const struct borrower *borrower = map_get(&lender->borrowers, order->stack);

	order->forge = lender->forge;
	order->repo = lender->setup->remote.shown_url;
	order->token_failure = borrower ? borrower->failure : NULL;
}

static void on_tick(void *context)
{
	github_tokens_pass(context);
}

struct github_tokens *github_tokens_new(struct loop *loop, struct setup *setup,
					struct ledger *ledger, struct node *node)
{
	struct github_tokens *lender = xalloc(sizeof(*lender));

	lender->loop = loop;
	lender->setup = setup;
	lender->ledger = ledger;
	lender->node = node;
	lender->revoker = forge_queue_new(loop_events(loop), &setup->config->forge, &setup->remote);
	if (lender->setup->config->forge.kind == FORGE_GITHUB)
		lender->forge = forge_config_to_json(&lender->setup->config->forge);
	alarm_init(&lender->tick, loop_events(lender->loop), on_tick, lender);
	return lender;
}

void github_tokens_free(struct github_tokens *lender)
{
	forge_queue_free(lender->revoker);
	map_release_with(&lender->borrowers, borrower_free);
	leases_release(&lender->leases);
	strings_release(&lender->revoking);
	free(lender->revoke_failure);
	json_decref(lender->forge);
	alarm_release(&lender->tick);
	free(lender);
}
