#include "routes/signin/oauth_logins.h"

#include <string.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/log.h"
#include "base/text.h"
#include "forge/queue.h"
#include "forge/table.h"
#include "forge/token.h"
#include "spec/host/console_check.h"

#define VERIFIER_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"

enum { VERIFIER_MIN = 43, VERIFIER_MAX = 128 }; /* RFC 7636 */
enum {
	UNDER_WAY_MAX = 16,
	/* Asking for someone's access counts against the rate limit that previews depend on. */
	WINDOW_MS = 60 * 60 * 1000,
	TRIES_EACH = 30,
	REFUSALS_MAX = 200,
};

struct login {
	LIST_ENTRY(login) link;
	struct oauth_logins *logins;
	oauth_login_done *done;
	void *context;
};

struct user_ids {
	int64_t *items;
	size_t count;
};

struct oauth_logins {
	const struct setup *setup;
	struct forge_queue *queue;
	LIST_HEAD(, login) under_way;
	size_t under_way_count;
	char *last_failure;	 /* that was logged; or NULL */
	struct user_ids members; /* who have had access; others' refusals do not hold these up */

	/* What has been asked since the window began. */
	int64_t window_ends_ms;
	int64_t refusals;
	struct user_ids tries;
};

static size_t count_of(const struct user_ids *ids, int64_t user_id)
{
	size_t count = 0;

	list_each (id, ids)
		count += *id == user_id;
	return count;
}

static char *redirect_uri(const struct config *config)
{
	owned(char) console = config_console_url(config);

	return text_format("%s/sign-in", console);
}

char *oauth_authorize_url(const struct setup *setup)
{
	const struct config *config = setup->config;
	const struct oauth_config *oauth = &config->console.oauth;
	scoped(forge_config) forge = { 0 };
	scoped(error) ignored = { 0 };

	forge_config_copy(&forge, &config->forge);
	if (!oauth->client_id ||
	    forge_config_complete(&forge, setup->remote.shown_url, &ignored) < 0)
		return NULL;

	owned(char) site = oauth->url ? text_copy(oauth->url) : forge_config_site(&forge);
	owned(char) redirect = redirect_uri(config);
	owned(char) escaped_id = text_url_escape(oauth->client_id);
	owned(char) escaped_redirect = text_url_escape(redirect);
	owned(char) escaped_scope = text_url_escape(forge_access_of(&forge)->oauth_scope);

	return text_format(
		"%s/login/oauth/authorize?client_id=%s&redirect_uri=%s&response_type=code&scope=%s",
		site, escaped_id, escaped_redirect, escaped_scope);
}

static void finish(struct login *login, const struct forge_person *person,
		   const struct error *failure)
{
	LIST_REMOVE(login, link);
	login->logins->under_way_count--;
	login->done(person, failure, login->context);
	free(login);
}

/* The cause may name the host's files and addresses, so only the log gets it, and only once. */
static int hide_failure(struct oauth_logins *logins, const struct error *cause, struct error *err)
{
	if (!text_equal(cause->text, logins->last_failure))
		log_warning("a sign-in has failed: %s%s%s", cause->text, cause->hint ? "; " : "",
			    cause->hint ? cause->hint : "");
	text_set(&logins->last_failure, cause->text);
	error_set(err, FAULT_TRANSIENT, "the forge cannot be asked now");
	return error_hint(err, "try again later; the reconciler's log has the cause");
}

static int refuse_stranger(struct oauth_logins *logins, const struct forge_person *person,
			   struct error *err)
{
	logins->refusals++;
	log_info("'%s' is not signed in, for lack of access to the repository", person->login);
	error_set(err, FAULT_DENIED, "'%s' has no access to this host's repository", person->login);
	return error_hint(err, "ask to be made a collaborator, or a member of one of its teams");
}

static void on_access(const json_t *result, struct error *failure, void *context)
{
	struct login *login = context;
	scoped(forge_people) people = { 0 };
	scoped(error) err = { 0 };

	forge_people_from_json(json_object_get(result, "people"), &people);
	if (failure)
		hide_failure(login->logins, failure, &err);
	else if (people.items[0].access == REPO_ACCESS_NONE)
		refuse_stranger(login->logins, &people.items[0], &err);
	else if (count_of(&login->logins->members, people.items[0].id) == 0)
		*list_add(&login->logins->members) = people.items[0].id;
	finish(login, err.text ? NULL : &people.items[0], err.text ? &err : NULL);
}

static int count_try(struct oauth_logins *logins, int64_t user_id, struct error *err)
{
	if (clock_left_ms(logins->window_ends_ms) <= 0) {
		logins->window_ends_ms = clock_monotonic_ms() + WINDOW_MS;
		logins->refusals = 0;
		logins->tries.count = 0;
	}

	bool is_held_up = count_of(&logins->members, user_id) == 0 &&
			  logins->refusals >= failpoint_number("signin.refusals", REFUSALS_MAX);

	if (is_held_up || count_of(&logins->tries, user_id) >= TRIES_EACH) {
		error_set(err, FAULT_TRANSIENT, "there have been too many sign-ins within an hour");
		return error_hint(err, "try again later, or ask an administrator for a link");
	}
	*list_add(&logins->tries) = user_id;
	return 0;
}

static int ask_for_access(struct login *login, const json_t *identified, struct error *err)
{
	const char *refusal = json_get_text(identified, "refusal");
	json_t *person = json_object_get(identified, "person");

	if (refusal) {
		error_set(err, FAULT_DENIED, "the forge refuses this sign-in: %s", refusal);
		return error_hint(err, "sign in again; if that fails too, an administrator should "
				       "check 'console.oauth'");
	}
	if (count_try(login->logins, json_get_number(person, "id"), err) < 0)
		return -1;
	forge_queue_send(login->logins->queue, FORGE_FIND_ACCESS,
			 json_pack("{s[{sO sO}]}", "people", "id", json_object_get(person, "id"),
				   "login", json_object_get(person, "login")),
			 on_access, login);
	return 0;
}

static void on_identified(const json_t *result, struct error *failure, void *context)
{
	struct login *login = context;
	scoped(error) err = { 0 };

	if ((failure ? hide_failure(login->logins, failure, &err) :
		       ask_for_access(login, result, &err)) < 0)
		finish(login, NULL, &err);
}

static int check_request(const struct oauth_logins *logins, const char *code, const char *verifier,
			 struct error *err)
{
	size_t length = strspn(verifier, VERIFIER_CHARACTERS);

	if (!logins->setup->config->console.oauth.client_id) {
		error_set(err, FAULT_INPUT, "this host has no sign-in through a forge");
		return error_hint(err, "ask an administrator for a link from 'paddock console'");
	}
	if (!forge_is_token(code))
		return error_set(err, FAULT_USAGE, "'code' is not a code from the forge");
	if (verifier[length] || length < VERIFIER_MIN || length > VERIFIER_MAX)
		return error_set(err, FAULT_USAGE,
				 "'verifier' takes %d to %d letters, digits, '-', '.', '_' and '~'",
				 VERIFIER_MIN, VERIFIER_MAX);
	if (logins->under_way_count >= UNDER_WAY_MAX)
		return error_set(err, FAULT_TRANSIENT, "too many sign-ins are under way");
	return 0;
}

int oauth_logins_begin(struct oauth_logins *logins, const char *code, const char *verifier,
		       oauth_login_done *done, void *context, struct error *err)
{
	const struct config *config = logins->setup->config;
	owned(char) secret = NULL;
	scoped(error) unreadable = { 0 };

	if (check_request(logins, code, verifier, err) < 0)
		return -1;
	if (console_read_secret(&config->console.oauth, &secret, &unreadable) < 0)
		return hide_failure(logins, &unreadable, err);

	owned(char) redirect = redirect_uri(config);
	struct login *login = xalloc(sizeof(*login));

	*login = (struct login){ .logins = logins, .done = done, .context = context };
	LIST_INSERT_HEAD(&logins->under_way, login, link);
	logins->under_way_count++;
	forge_queue_send(logins->queue, FORGE_IDENTIFY_PERSON,
			 json_pack("{s{ss ss ss ss ss}}", "grant", "client_id",
				   config->console.oauth.client_id, "client_secret", secret, "code",
				   code, "code_verifier", verifier, "redirect_uri", redirect),
			 on_identified, login);
	return 0;
}

struct oauth_logins *oauth_logins_new(struct loop *loop, struct setup *setup)
{
	struct oauth_logins *logins = xalloc(sizeof(*logins));

	logins->setup = setup;
	logins->queue = forge_queue_new_for_repo(loop_events(loop), &setup->config->forge,
						 &setup->remote, true);
	return logins;
}

void oauth_logins_free(struct oauth_logins *logins)
{
	const struct error stopping = { .text = "the reconciler is stopping" };

	forge_queue_free(logins->queue);
	for (struct login *login = LIST_FIRST(&logins->under_way), *next; login; login = next) {
		next = LIST_NEXT(login, link);
		finish(login, NULL, &stopping);
	}
	free(logins->members.items);
	free(logins->tries.items);
	free(logins->last_failure);
	free(logins);
}
