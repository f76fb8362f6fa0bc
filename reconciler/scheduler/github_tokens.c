#include "scheduler/github_tokens.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/random.h"
#include "base/text.h"
#include "forge/queue.h"
#include "forge/table.h"
#include "loop/alarm.h"
#include "loop/backoff.h"

enum {
	MINTS_MAX = 4, /* at one time */
	LEASE_ID_BYTES = 8,
	TICK_MIN_MS = 250,
	TICK_MAX_S = 10,
};

/* Gets the tokens of one stack. */
struct minter {
	struct github_tokens *tokens;
	struct forge_queue *queue; /* its own, so that stacks do not wait for each other */
	struct lease pending;	   /* the lease that is being minted; zeroed if there is none */
	bool urgent;		   /* an operation waits, so the back-off does not count */
	int64_t tried_ms;
	char *failure; /* of the last try, or NULL */
	struct backoff backoff;
};

struct github_tokens {
	struct loop *loop;
	struct setup *setup;
	struct ledger *ledger;
	struct node *node;
	bool can_mint; /* the host's forge makes tokens for stacks */
	struct leases leases;
	bool loaded;	    /* `leases` has all that the disk has */
	struct map minters; /* stack name -> struct minter */
	unsigned minting;   /* how many of them have a pending lease */
	/* Revoking has its own queue, so that no other request or its rate limit delays it. */
	struct forge_queue *revoker;
	struct strings revoking; /* the ids of the leases that it is revoking */
	char *revoke_failure;
	struct backoff revoke_backoff;
	struct alarm tick;
};

static struct forge_queue *new_queue(const struct github_tokens *tokens)
{
	return forge_queue_new(loop_events(tokens->loop), &tokens->setup->config->forge,
			       &tokens->setup->remote);
}

static const struct record *record_of(const struct github_tokens *tokens, const char *stack)
{
	return ledger_record(tokens->ledger, stack);
}

static void minter_free(struct minter *minter)
{
	forge_queue_free(minter->queue);
	lease_release(&minter->pending);
	free(minter->failure);
	free(minter);
}

static struct minter *minter_for(struct github_tokens *tokens, const char *stack)
{
	struct minter *minter = map_get(&tokens->minters, stack);

	if (!minter) {
		minter = xalloc(sizeof(*minter));
		minter->tokens = tokens;
		minter->queue = new_queue(tokens);
		map_put(&tokens->minters, stack, minter);
	}
	return minter;
}

static const struct lease *exact_lease(const struct github_tokens *tokens,
				       const struct record *record)
{
	const struct lease *best = leases_best(&tokens->leases, record, clock_now());

	return best && lease_is_exact(best, record) ? best : NULL;
}

/* Returns once the entry is durable. */
static int audit(const struct github_tokens *tokens, enum action_kind kind,
		 const struct lease *lease, struct error *err)
{
	const struct record *record = record_of(tokens, lease->stack);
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
	ledger_apply(tokens->ledger, action);
	loop_wake(tokens->loop);
	return ledger_flush(tokens->ledger, err);
}

/* The state holds in memory even if it cannot be saved. A restart works it out again. */
static int set_state(const struct github_tokens *tokens, struct lease *lease,
		     enum lease_state state, struct error *err)
{
	lease->state = state;
	return node_save_lease(tokens->node, lease, err);
}

static int update_lease(struct github_tokens *tokens, struct lease *lease, int64_t now,
			struct error *err)
{
	if (lease->state == LEASE_NEW) {
		/* While the trail cannot be written, each try would only add another entry. */
		if (ledger_flush(tokens->ledger, err) < 0 ||
		    audit(tokens, ACTION_MINT, lease, err) < 0 ||
		    set_state(tokens, lease, LEASE_ACTIVE, err) < 0)
			return -1;
		failpoint("lender.token-recorded");
	}
	if (now >= lease->expires) {
		tokens->loaded = false;
		return node_remove_lease(tokens->node, lease, err);
	}
	if (lease->state == LEASE_ACTIVE &&
	    !lease_is_allowed(lease, record_of(tokens, lease->stack), now)) {
		tokens->revoke_backoff = (struct backoff){ 0 };
		return set_state(tokens, lease, LEASE_VOID, err);
	}
	return 0;
}

/* provide() is not called for a stack that may have no token, so its file is removed here. */
static void withdraw(const struct github_tokens *tokens, const struct lease *lease, int64_t now,
		     struct error *err)
{
	const struct record *record = record_of(tokens, lease->stack);

	if (record && record_is_live(record) && !lease_is_wanted(record, now))
		node_set_github_token(tokens->node, record, NULL, err);
}

static json_t *token_to_revoke(const struct lease *lease)
{
	return json_pack("{so sI}", "token", json_text(lease->token), "issued",
			 (json_int_t)lease->issued);
}

static void on_discarded(const json_t *result UNUSED, struct error *failure UNUSED,
			 void *context UNUSED)
{
}

/*
 * Completes the lease with its token, and stores it. If the reconciler is killed before that,
 * nobody has the token, which is left to expire.
 */
static int store(struct github_tokens *tokens, struct lease *lease, const json_t *minted,
		 struct error *err)
{
	lease->token = text_copy(json_get_text(minted, "token"));
	lease->expires = json_get_moment(minted, "expires");
	lease->issued = clock_now();
	if (lease->expires <= lease->issued)
		error_set(err, FAULT_TRANSIENT,
			  "by this host's clock the token has already expired");
	else if (node_save_lease(tokens->node, lease, err) == 0)
		return 0;
	/* No lease will tell of this token, so there is only one try to revoke it. */
	forge_queue_send(tokens->revoker, FORGE_REVOKE,
			 json_pack("{s[o]}", "tokens", token_to_revoke(lease)), on_discarded, NULL);
	return -1;
}

static void on_minted(const json_t *result, struct error *failure, void *context)
{
	struct minter *minter = context;
	struct github_tokens *tokens = minter->tokens;
	scoped(error) err = { 0 };

	if (!failure && store(tokens, &minter->pending, result, &err) < 0)
		failure = &err;
	lease_release(&minter->pending);
	minter->urgent = false;
	minter->tried_ms = clock_monotonic_ms();
	text_move(&minter->failure, failure ? text_one_line(failure->text) : NULL);
	if (failure)
		backoff_fail(&minter->backoff);
	else
		minter->backoff = (struct backoff){ 0 };
	tokens->minting--;
	tokens->loaded = false;
	loop_wake(tokens->loop);
}

/* The lease keeps what was asked for, since the record may change before the reply comes. */
static void mint(struct minter *minter, const struct record *record)
{
	minter->pending = (struct lease){
		.id = random_hex(LEASE_ID_BYTES),
		.stack = text_copy(record->name),
		.incarnation = text_copy(record->incarnation),
	};
	pairs_extend(&minter->pending.permissions, &record->release->spec->github);
	minter->tokens->minting++;
	forge_queue_send(minter->queue, FORGE_MINT,
			 json_pack("{so}", "permissions",
				   json_from_pairs(&minter->pending.permissions)),
			 on_minted, minter);
}

static bool has_new_lease(const struct github_tokens *tokens, const char *stack)
{
	list_each (lease, &tokens->leases)
		if (lease->state == LEASE_NEW && text_equal(lease->stack, stack))
			return true;
	return false;
}

/* Puts the best token in the sandbox, and asks for a new one if that is due. */
static void provide(struct github_tokens *tokens, const struct record *record, int64_t now,
		    struct error *err)
{
	struct minter *minter = minter_for(tokens, record->name);
	const struct lease *best = leases_best(&tokens->leases, record, now);
	bool due = !best || !lease_is_exact(best, record) || now >= lease_renewal(best);

	node_set_github_token(tokens->node, record, best ? best->token : NULL, err);
	if (!due) {
		text_set(&minter->failure, NULL);
		minter->urgent = false;
	}
	if (minter->failure)
		error_set(err, FAULT_TRANSIENT, "cannot get a GitHub token for stack '%s': %s",
			  record->name, minter->failure);
	if (due && tokens->can_mint && !minter->pending.id && tokens->minting < MINTS_MAX &&
	    (minter->urgent || backoff_left_ms(&minter->backoff) == 0) &&
	    !has_new_lease(tokens, record->name))
		mint(minter, record);
}

/* A minter with a pending lease stays, or its token could never be revoked. */
static void drop_idle_minters(struct github_tokens *tokens, int64_t now)
{
	scoped(strings) gone = { 0 };

	list_each (entry, &tokens->minters)
		if (!((struct minter *)entry->value)->pending.id &&
		    !lease_is_wanted(record_of(tokens, entry->key), now))
			strings_add(&gone, entry->key);
	list_each (stack, &gone)
		minter_free(map_remove(&tokens->minters, *stack));
}

static void on_revoked(const json_t *result UNUSED, struct error *failure, void *context)
{
	struct github_tokens *tokens = context;
	scoped(error) err = { 0 };

	/* Revoking twice does no harm, so a lease stays until its end is on the trail. */
	list_each (lease, &tokens->leases)
		if (!failure && strings_contain(&tokens->revoking, lease->id) &&
		    (audit(tokens, ACTION_REVOKE, lease, &err) < 0 ||
		     node_remove_lease(tokens->node, lease, &err) < 0))
			failure = &err;
	text_set(&tokens->revoke_failure, failure ? failure->text : NULL);
	if (failure)
		backoff_fail(&tokens->revoke_backoff);
	else
		tokens->revoke_backoff = (struct backoff){ 0 };
	strings_release(&tokens->revoking);
	tokens->loaded = false;
	loop_wake(tokens->loop);
}

static void revoke_void(struct github_tokens *tokens, struct error *err)
{
	bool ready = tokens->can_mint && tokens->revoking.count == 0 &&
		     backoff_left_ms(&tokens->revoke_backoff) == 0;
	owned(json) batch = json_array();
	bool any_void = false;

	list_each (lease, &tokens->leases) {
		if (lease->state != LEASE_VOID)
			continue;
		any_void = true;
		if (tokens->revoke_failure)
			error_set(err, FAULT_TRANSIENT,
				  "cannot revoke a GitHub token of stack '%s': %s", lease->stack,
				  tokens->revoke_failure);
		if (ready) {
			strings_add(&tokens->revoking, lease->id);
			json_array_append_new(batch, token_to_revoke(lease));
		}
	}
	if (!any_void)
		text_set(&tokens->revoke_failure, NULL);
	if (json_array_size(batch) > 0)
		forge_queue_send(tokens->revoker, FORGE_REVOKE, json_pack("{sO}", "tokens", batch),
				 on_revoked, tokens);
}

/* Moments are whole seconds, so the last second before one is watched closely. */
static int64_t next_tick_ms(const struct github_tokens *tokens, int64_t now)
{
	int64_t left_s = tokens->revoke_failure ? 1 : TICK_MAX_S;

	list_each (entry, &tokens->minters) {
		const struct record *record = record_of(tokens, entry->key);
		const struct lease *lease = exact_lease(tokens, record);

		left_s = MIN(left_s, lease ? lease_renewal(lease) - now : 1);
	}
	return MAX((left_s - 1) * 1000, TICK_MIN_MS);
}

/* A failure with one lease or stack holds up no other; the last is the one that shows. */
void github_tokens_pass(struct github_tokens *tokens)
{
	int64_t now = clock_now();
	scoped(error) err = { 0 };

	if (!tokens->loaded) {
		leases_release(&tokens->leases);
		tokens->loaded = node_load_leases(tokens->node, &tokens->leases, &err) == 0;
	}
	list_each (lease, &tokens->leases) {
		withdraw(tokens, lease, now, &err);
		update_lease(tokens, lease, now, &err);
	}
	list_each (entry, ledger_records(tokens->ledger))
		if (lease_is_wanted(entry->value, now))
			provide(tokens, entry->value, now, &err);
	drop_idle_minters(tokens, now);
	revoke_void(tokens, &err);
	loop_set_trouble(tokens->loop, TROUBLE_TOKEN, err.text ? &err : NULL);
	if (tokens->leases.count > 0 || (tokens->can_mint && tokens->minters.count > 0))
		alarm_set(&tokens->tick, next_tick_ms(tokens, now));
}

bool github_tokens_are_awaited(struct github_tokens *tokens, const struct record *record,
			       int64_t began_ms)
{
	if (!tokens->can_mint || !lease_is_wanted(record, clock_now()) ||
	    exact_lease(tokens, record))
		return false;

	struct minter *minter = minter_for(tokens, record->name);

	if (minter->failure && minter->tried_ms >= began_ms)
		return false;
	minter->urgent = true;
	return true;
}

void github_tokens_fill_order(const struct github_tokens *tokens, struct order *order)
{
	const struct minter *minter = map_get(&tokens->minters, order->stack);

	order->forge_mints_tokens = tokens->can_mint;
	order->token_failure = minter ? minter->failure : NULL;
}

static void on_tick(void *context)
{
	github_tokens_pass(context);
}

struct github_tokens *github_tokens_new(struct loop *loop, struct setup *setup,
					struct ledger *ledger, struct node *node)
{
	struct github_tokens *tokens = xalloc(sizeof(*tokens));

	tokens->loop = loop;
	tokens->setup = setup;
	tokens->ledger = ledger;
	tokens->node = node;
	tokens->can_mint = forge_mints_tokens(&setup->config->forge);
	tokens->revoker = new_queue(tokens);
	alarm_init(&tokens->tick, loop_events(tokens->loop), on_tick, tokens);
	return tokens;
}

void github_tokens_free(struct github_tokens *tokens)
{
	forge_queue_free(tokens->revoker);
	map_release_with(&tokens->minters, minter_free);
	leases_release(&tokens->leases);
	strings_release(&tokens->revoking);
	free(tokens->revoke_failure);
	alarm_release(&tokens->tick);
	free(tokens);
}
