/*
 * The routes for the host's keys of encrypted secrets. A mark in the audit trail names the current
 * key, so a key whose file is lost is known to be missing, and no other is made in its place.
 */
#include "base/file.h"
#include "base/text.h"
#include "routes/continuation.h"
#include "routes/handlers.h"
#include "routes/handlers/secret_change.h"
#include "secrets/host_keys.h"
#include "secrets/key_users.h"
#include "spec/stack/secret_line.h"

#define CURRENT_KEY_MARK "secret-recipient"

/* The host's current recipient, or NULL before its first key. */
static const char *current_recipient(const struct route_parts *parts)
{
	return ledger_mark(parts->ledger, CURRENT_KEY_MARK);
}

/* `key` is a worker's result; see host_key_generate_handle(). */
static int adopt_key(const struct continued_call *call, const json_t *key, struct error *err)
{
	const struct route_parts *parts = call->parts;
	const char *recipient = json_get_text(key, "recipient");
	char *why = text_format("make %s key for secrets",
				current_recipient(parts) ? "a new" : "the first");
	scoped(secret_change) change = { 0 };

	if (secret_change_begin(&change, parts, call->caller->actor, why, err) < 0)
		return -1;
	if (host_key_store(parts->setup->data_dir, recipient, json_get_text(key, "identity"), err) <
	    0) {
		secret_change_end(&change, err);
		return -1;
	}
	ledger_set_mark(parts->ledger, CURRENT_KEY_MARK, recipient);
	text_move(&change.action->why, text_format("the key for secrets is now %s", recipient));
	secret_change_end(&change, NULL);
	return 0;
}

/* Nothing is encrypted for a key, or depends on it alone, until the trail durably names it. */
static int require_current_key(const struct route_parts *parts, struct error *err)
{
	if (!current_recipient(parts)) {
		error_set(err, FAULT_INPUT, "this host has no key for secrets yet");
		return error_hint(err, "'paddock secret recipient' makes one");
	}

	owned(char) path = host_key_path(parts->setup->data_dir, current_recipient(parts));

	if (file_exists(path))
		return ledger_flush(parts->ledger, err);
	error_set(err, FAULT_INPUT, "the host's key for secrets, '%s', is missing", path);
	return error_hint(err, "restore it from the host's backup; or make another with 'paddock "
			       "secret rotate', and encrypt each value again");
}

static void reply_with_recipient(const struct continued_call *call)
{
	scoped(error) err = { 0 };

	if (require_current_key(call->parts, &err) < 0)
		reply_error(&call->reply, &err);
	else
		reply_result(&call->reply,
			     json_pack("{ss}", "recipient", current_recipient(call->parts)));
}

static void on_next_key(const struct continued_call *call, const json_t *key)
{
	scoped(error) err = { 0 };

	if (adopt_key(call, key, &err) < 0)
		reply_error(&call->reply, &err);
	else
		reply_with_recipient(call);
}

/* Another call may have made the first key meanwhile. */
static void on_first_key(const struct continued_call *call, const json_t *key)
{
	if (current_recipient(call->parts))
		reply_with_recipient(call);
	else
		on_next_key(call, key);
}

static void generate_key(const struct call *call, call_step *step)
{
	const struct continued_call continued = call_continued(call);
	struct call passed = *call;
	scoped(error) err = { 0 };

	passed.reply = continue_with(&continued, step);
	if (call_pass_to_worker(&passed, "generate-key", json_object(), &err) < 0)
		reply_error(&passed.reply, &err);
}

int get_secret_recipient(const struct call *call, struct error *err UNUSED)
{
	const struct continued_call continued = call_continued(call);

	if (current_recipient(call->parts))
		reply_with_recipient(&continued);
	else
		generate_key(call, on_first_key);
	return 0;
}

int post_secret_rotate(const struct call *call, struct error *err UNUSED)
{
	generate_key(call, on_next_key);
	return 0;
}

/* Finds the old keys, and the key that each secret needs. */
static int survey(const struct call *call, struct strings *old, struct key_users *users,
		  struct error *err)
{
	const struct route_parts *parts = call->parts;
	scoped(host_recipients) recipients = { .current = current_recipient(call->parts) };

	if (tracker_require_main(parts->tracker, err) < 0 ||
	    host_keys_list(parts->setup->data_dir, &recipients.held, err) < 0)
		return -1;
	list_each (held, &recipients.held)
		if (!text_equal(*held, recipients.current))
			strings_add(old, *held);
	key_users_find(tracker_desired(parts->tracker), ledger_records(parts->ledger), &recipients,
		       users);
	return 0;
}

int get_secrets(const struct call *call, struct error *err)
{
	scoped(strings) old = { 0 };
	scoped(key_users) users = { 0 };

	if (survey(call, &old, &users, err) < 0)
		return -1;
	reply_result(&call->reply,
		     json_pack("{so so so}", "recipient", json_text(current_recipient(call->parts)),
			       "old_recipients", json_from_strings(&old), "secrets",
			       key_users_to_json(&users)));
	return 0;
}

static int check_unused(const struct call *call, const struct key_users *users, struct error *err)
{
	list_each (user, users) {
		if (user->use != KEY_USE_OLD)
			continue;
		error_set(err, FAULT_INPUT, "secret '%s' of %sstack '%s' still needs an old key",
			  user->name, user->children ? "the children of " : "", user->stack);
		return error_hint(err, "'paddock secret list' shows all such secrets; merge what "
				       "'paddock secret reencrypt' writes, or use --force");
	}
	if (tracker_main(call->parts->tracker)->problems.count == 0)
		return 0;
	error_set(err, FAULT_INPUT, "a spec is invalid, so it may still need an old key");
	return error_hint(err, "'paddock status' shows why; correct it, or use --force");
}

static int remove_key(const struct call *call, const char *recipient, struct error *err)
{
	scoped(secret_change) change = { 0 };

	if (secret_change_begin(&change, call->parts, call->actor,
				text_format("retire the key %s", recipient), err) < 0)
		return -1;

	int result = host_key_remove(call->parts->setup->data_dir, recipient, err);

	secret_change_end(&change, result < 0 ? err : NULL);
	return result;
}

int post_secret_retire(const struct call *call, struct error *err)
{
	scoped(strings) old = { 0 };
	scoped(key_users) users = { 0 };
	bool force = false;

	if (json_allow_flag(call->body, "force", &force, err) < 0 ||
	    require_current_key(call->parts, err) < 0 || survey(call, &old, &users, err) < 0 ||
	    (old.count > 0 && !force && check_unused(call, &users, err) < 0))
		return -1;
	list_each (recipient, &old)
		if (remove_key(call, *recipient, err) < 0)
			return -1;
	reply_result(&call->reply, json_pack("{so}", "retired", json_from_strings(&old)));
	return 0;
}

struct reencryption {
	struct secret_change change;
	struct reply reply;
};

static void reencryption_free(struct reencryption *reencryption)
{
	secret_change_release(&reencryption->change);
	free(reencryption);
}

static void on_reencrypted(void *context, const json_t *result, const struct error *failure)
{
	struct reencryption *reencryption = context;

	secret_change_end(&reencryption->change, failure);
	if (failure)
		reply_error(&reencryption->reply, failure);
	else
		reply_result(&reencryption->reply, json_deep_copy(result));
	reencryption_free(reencryption);
}

int post_secret_reencrypt(const struct call *call, struct error *err)
{
	scoped(secret_line) line = { 0 };
	scoped(secret_change) change = { 0 };
	const char *text = NULL;

	if (json_need_text(call->body, "line", &text, err) < 0 ||
	    secret_line_parse(text, &line, err) < 0 || require_current_key(call->parts, err) < 0 ||
	    secret_change_begin(&change, call->parts, call->actor,
				text_format("re-encrypt the line with id %s for %s", line.id,
					    current_recipient(call->parts)),
				err) < 0)
		return -1;

	struct reencryption *reencryption = xalloc(sizeof(*reencryption));
	struct call passed = *call;

	*reencryption = (struct reencryption){ change, call->reply };
	change.action = NULL;
	passed.reply = (struct reply){ .send = on_reencrypted, .context = reencryption };
	if (call_pass_to_worker(&passed, "reencrypt",
				json_pack("{ss ss}", "line", text, "recipient",
					  current_recipient(call->parts)),
				err) < 0)
		on_reencrypted(reencryption, NULL, err);
	return 0;
}
