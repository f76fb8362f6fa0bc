#include "routes/front/sharing.h"

#include "api/front/protocol.h"
#include "base/clock.h"
#include "base/text.h"
#include "routes/front/passes.h"
#include "routes/signin/sign_ins.h"

enum { SHARE_DEFAULT_S = 24 * 60 * 60, SHARES_EACH = 20 };

struct share_list {
	const struct share **items;
	size_t count;
};

static void share_list_release(struct share_list *list)
{
	free(list->items);
}

/* Adds those that still hold. */
static void list_shares(const struct passes *passes, const char *stack, struct share_list *list)
{
	list_each (entry, &passes->shares->by_id) {
		const struct share *share = entry->value;

		if (text_equal(share->stack, stack) && passes_share_holds(passes, share))
			*list_add(list) = share;
	}
}

/* The commit is durable only after a flush, which the next pass of the loop does at the latest. */
static void commit(const struct call *call, const char *id, enum result result, const char *summary)
{
	owned(action) action = action_new(ACTION_SHARE, call->parameter, call->actor, NULL);
	scoped(pairs) trailers = { 0 };

	action->why = text_copy(summary);
	pairs_set(&trailers, "Paddock-Share", id);
	ledger_log(call->parts->ledger, action, result, &trailers);
	loop_wake(call->parts->loop);
}

static int find_stack(const struct call *call, const struct record **record, struct error *err)
{
	if (!call->parts->setup->config->front.on) {
		error_set(err, FAULT_INPUT, "this host has no front, so no stack is private");
		return error_hint(err, "add 'front' to the host's file");
	}
	if (status_check_name(&call->parts->status, call->parameter, err) < 0)
		return -1;
	*record = ledger_record(call->parts->ledger, call->parameter);
	if (*record && record_is_in_service(*record))
		return 0;
	error_set(err, FAULT_INPUT, "stack '%s' has not started, or has ended", call->parameter);
	return error_hint(err, "'paddock status %s' says more", call->parameter);
}

/* A link leads to the site that is most likely the one for people. */
static int rank(const struct site *site)
{
	return 4 * site->is_domain + 2 * text_equal(site->port, "web") +
	       text_equal(site->port, site->service);
}

static int choose_site(const struct call *call, const struct site **chosen, struct error *err)
{
	const char *stack = call->parameter, *service = NULL;
	scoped(map) sites = { 0 };

	if (json_allow_text(call->body, "service", &service, err) < 0)
		return -1;
	front_sites_of(call->parts->front, stack, &sites);
	list_each (entry, &sites) {
		const struct site *site = entry->value;

		if ((!service || text_equal(site->port, service)) &&
		    (!*chosen || rank(site) > rank(*chosen)))
			*chosen = site;
	}
	if (sites.count == 0) {
		error_set(err, FAULT_INPUT, "stack '%s' publishes nothing", stack);
		return error_hint(err, "a service gets a URL with 'type: web' or 'publish: true'");
	}
	if (!*chosen)
		return error_set(err, FAULT_MISSING, "stack '%s' publishes no service '%.60s'",
				 stack, service);
	if ((*chosen)->is_private)
		return 0;
	error_set(err, FAULT_INPUT, "stack '%s' is public, and needs no share link", stack);
	return error_hint(err, "anyone can open %s", (*chosen)->url);
}

static int check_room(const struct call *call, struct error *err)
{
	scoped(share_list) list = { 0 };

	list_shares(call->parts->passes, call->parameter, &list);
	if (list.count < SHARES_EACH)
		return 0;
	error_set(err, FAULT_INPUT, "stack '%s' already has %d shares", call->parameter,
		  SHARES_EACH);
	return error_hint(err, "'paddock share %s --revoke ID' ends one", call->parameter);
}

/* Commits the share, and only then stores it. Takes it if that succeeds. */
static int store(const struct call *call, struct share *share, struct error *err)
{
	owned(char) until = clock_format(share->expires);
	owned(char) summary = text_format("create share %s, until %s", share->id, until);

	commit(call, share->id, RESULT_OK, summary);
	if (ledger_flush(call->parts->ledger, err) == 0 &&
	    shares_add(call->parts->passes->shares, share, err) == 0)
		return 0;
	error_wrap(err, "share %s was not made", share->id);
	commit(call, share->id, RESULT_FAILED, err->text);
	return -1;
}

/* A key must not outlast its revocation by signing in with a link, and sharing from there. */
static int tie_to_maker(const struct call *call, struct share *share, struct error *err)
{
	struct sign_ins *sign_ins = call->parts->sign_ins;
	const char *session_id = call->caller->session_id;
	const struct api_key *key = NULL;

	share->actor = text_copy(call->actor);
	share->key_id = text_copy(session_id ? sign_ins_key_id(sign_ins, session_id) :
					       call->caller->key_id);
	if (share->key_id && keyring_by_id(call->parts->keyring, share->key_id, &key, err) < 0)
		return -1;
	if (key && key->expires)
		share->expires = MIN(share->expires, key->expires);
	if (!session_id)
		return 0;
	return sign_ins_delegate(sign_ins, session_id, share->expires, &share->delegation, err);
}

int post_share(const struct call *call, struct error *err)
{
	const struct record *record = NULL;
	const struct site *site = NULL;
	int64_t ttl_s = SHARE_DEFAULT_S;

	if (call_allow_duration(call, "ttl", SHARE_MAX_S, &ttl_s, err) < 0 ||
	    find_stack(call, &record, err) < 0 || choose_site(call, &site, err) < 0 ||
	    check_room(call, err) < 0)
		return -1;

	owned(char) secret = NULL;
	struct share *share = share_new(&secret);

	share->stack = text_copy(record->name);
	share->incarnation = text_copy(record->incarnation);
	share->expires = share->created + ttl_s;
	if (tie_to_maker(call, share, err) < 0 || store(call, share, err) < 0) {
		share_free(share);
		return -1;
	}
	reply_result(&call->reply,
		     json_pack("{ss so so}", "id", share->id, "url",
			       json_sprintf("%s" ENTER_PATH "?share=%s", site->url, secret),
			       "expires", json_moment(share->expires)));
	return 0;
}

static int compare_ages(const void *left, const void *right)
{
	const struct share *const *a = left, *const *b = right;

	return ((*a)->created > (*b)->created) - ((*a)->created < (*b)->created);
}

int get_shares(const struct call *call, struct error *err)
{
	scoped(share_list) list = { 0 };

	if (status_check_name(&call->parts->status, call->parameter, err) < 0)
		return -1;

	json_t *shares = json_array();

	list_shares(call->parts->passes, call->parameter, &list);
	if (list.count > 1)
		qsort(list.items, list.count, sizeof(const struct share *), compare_ages);
	list_each (share, &list)
		json_array_append_new(shares, share_to_json(*share));
	reply_result(&call->reply, json_pack("{so}", "shares", shares));
	return 0;
}

/* A revocation takes effect even while neither the trail nor the file can be written. */
int delete_share(const struct call *call, struct error *err)
{
	struct passes *passes = call->parts->passes;
	scoped(error) recorded_later = { 0 };
	const char *id = NULL;

	if (json_need_text(call->body, "id", &id, err) < 0)
		return -1;

	const struct share *share = map_get(&passes->shares->by_id, id);

	/* The message does not repeat the id, which may be the link by mistake. */
	if (!share || !text_equal(share->stack, call->parameter) ||
	    !passes_share_holds(passes, share)) {
		error_set(err, FAULT_MISSING, "stack '%s' has no share with that id",
			  call->parameter);
		return error_hint(err, "'paddock share %s --list' shows the ids", call->parameter);
	}

	owned(char) summary = text_format("revoke share %s", id);

	commit(call, id, RESULT_OK, summary);
	ledger_flush(call->parts->ledger, &recorded_later);
	if (shares_revoke(passes->shares, id, err) < 0)
		return -1;
	reply_result(&call->reply, json_object());
	return 0;
}
