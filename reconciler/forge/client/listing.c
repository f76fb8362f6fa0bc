#include "forge/client/listing.h"

#include <inttypes.h>
#include <limits.h>
#include <strings.h>

#include "base/clock.h"
#include "base/text.h"
#include "forge/client/approval.h"
#include "forge/client/pages.h"
#include "forge/markdown.h"
#include "model/run.h"

enum {
	/* Times are in whole seconds and clocks differ, so a recent one may hide a later change. */
	SETTLED_S = 60,
	/* A reviewer can become a maintainer without the pull request changing. */
	UNAPPROVED_TRUSTED_S = 300,
	/* The user that Gitea Actions and Forgejo Actions act as. */
	GITEA_ACTIONS_USER_ID = -2,
};

struct listing {
	struct forge *forge;
	const struct strings *branches;
	struct pulls *pulls;
	struct error *problem;

	/* The cache for the next listing. */
	json_t *pages;
	json_t *unapproved; /* forks: {head, updated_at, asked_at} by key */
};

static bool is_bot(const json_t *user)
{
	const char *login = json_get_text(user, "login");

	return text_equal(json_get_text(user, "type"), "Bot") ||
	       (login && text_ends_with(login, FORGE_BOT_SUFFIX)) ||
	       json_get_number(user, "id") == GITEA_ACTIONS_USER_ID;
}

json_t *listing_reduce_pull(const json_t *pull)
{
	const json_t *base = json_object_get(pull, "base"), *head = json_object_get(pull, "head");
	json_int_t repository = json_get_number(json_object_get(base, "repo"), "id");
	const char *branch = json_get_text(head, "ref");
	/* On Gitea a mere reader can push to refs/for/, which makes a head without a branch. */
	bool fork = json_get_number(json_object_get(head, "repo"), "id") != repository || !branch ||
		    text_after(branch, "refs/pull/");
	const char *written = json_get_text(pull, "title");
	owned(char) title = written ? markdown_shorten(written, PULL_TITLE_MAX) : NULL;

	return json_pack("{sI ss? sI ss? ss? ss? ss? sb sb sI ss?}", "number",
			 (json_int_t)json_get_number(pull, "number"), "state",
			 json_get_text(pull, "state"), "repository", repository, "base",
			 json_get_text(base, "ref"), "branch", branch, "head",
			 json_get_text(head, "sha"), "author",
			 json_get_text(json_object_get(pull, "user"), "login"), "bot",
			 is_bot(json_object_get(pull, "user")), "fork", fork, "updated_at",
			 (json_int_t)json_get_moment(pull, "updated_at"), "title", title);
}

static void listing_release(struct listing *listing)
{
	json_decref(listing->pages);
	json_decref(listing->unapproved);
}

static json_t *cached(const struct listing *listing, const char *what)
{
	return json_object_get(listing->forge->listing, what);
}

static bool is_still_unapproved(const json_t *verdict, const struct pull *pull, int64_t updated_at)
{
	int64_t asked_at = json_get_number(verdict, "asked_at");

	return text_equal(json_get_text(verdict, "head"), pull->head) &&
	       json_get_number(verdict, "updated_at") == updated_at && updated_at != 0 &&
	       updated_at + SETTLED_S < asked_at && clock_now() < asked_at + UNAPPROVED_TRUSTED_S;
}

/* Only the lack of an approval is cached, since an approval must end once it is withdrawn. */
static int check_approval(struct listing *listing, struct pull *pull, int64_t updated_at,
			  struct error *err)
{
	json_t *verdict = json_object_get(cached(listing, "unapproved"), pull->key);

	if (is_still_unapproved(verdict, pull, updated_at)) {
		json_object_set(listing->unapproved, pull->key, verdict);
		return 0;
	}
	if (approval_check(listing->forge, pull, cached(listing, "pages"), listing->pages,
			   &pull->may_run, err) < 0)
		return error_wrap(err, "cannot tell whether it is approved");
	if (!pull->may_run)
		json_object_set_new(listing->unapproved, pull->key,
				    json_pack("{ss sI sI}", "head", pull->head, "updated_at",
					      (json_int_t)updated_at, "asked_at",
					      (json_int_t)clock_now()));
	return 0;
}

static bool contains(const struct pulls *pulls, int64_t number)
{
	list_each (pull, pulls)
		if (pull->number == number)
			return true;
	return false;
}

static void note_problem(const struct listing *listing, int64_t number, const struct error *cause)
{
	owned(char) which = number > 0 ? text_format("pull request %" PRId64, number) :
					 text_copy("a pull request");

	error_set(listing->problem, FAULT_TRANSIENT, "cannot read %s: %s", which, cause->text);
}

static bool is_listed(const struct strings *bots, const char *login)
{
	list_each (name, bots) {
		owned(char) with_suffix = text_format("%s" FORGE_BOT_SUFFIX, *name);

		if (strcasecmp(login, *name) == 0 || strcasecmp(login, with_suffix) == 0)
			return true;
	}
	return false;
}

/* Paddock is a bot too, and trusts the pull requests that it opens for runs and stacks. */
static bool is_from_unlisted_bot(struct forge *forge, const json_t *item)
{
	const char *author = json_get_text(item, "author"), *branch = json_get_text(item, "branch");
	scoped(error) ignored = { 0 };

	if (!json_get_flag(item, "bot") || (author && is_listed(&forge->config.bots, author)))
		return false;
	if (!author || !branch ||
	    !(text_after(branch, RUN_BRANCH_PREFIX) || text_after(branch, PULL_AGENT_PREFIX)))
		return true;
	if (!forge->login && forge->operations->identify)
		forge->operations->identify(forge, &ignored);
	return !text_equal(author, forge->login);
}

/* The forges call the author "ghost" once the account has been deleted. */
static char *actor_of(const struct forge *forge, const char *author)
{
	owned(char) login = text_one_line(author ? author : "ghost");

	return text_format("%s:%s", forge->name, login);
}

static bool is_complete(const json_t *item)
{
	int64_t number = json_get_number(item, "number");

	return number > 0 && number <= INT_MAX && json_get_number(item, "repository") > 0 &&
	       json_get_text(item, "state") && json_get_text(item, "base");
}

/* Takes a reduced pull request. Pages that shift while they are read can show one twice. */
static int add_if_open(struct listing *listing, const json_t *item, struct error *err)
{
	const struct forge *forge = listing->forge;
	const char *author = json_get_text(item, "author"), *head = json_get_text(item, "head");
	int64_t number = json_get_number(item, "number");

	if (!is_complete(item))
		return error_set(err, FAULT_TRANSIENT, "the forge describes it in part only");
	if (!text_equal(json_get_text(item, "state"), "open") ||
	    !strings_contain(listing->branches, json_get_text(item, "base")) ||
	    contains(listing->pulls, number))
		return 0;

	struct pull *pull = list_add(listing->pulls);

	*pull = (struct pull){
		.key = text_format("%s:%" PRId64 ":%" PRId64, forge->name,
				   json_get_number(item, "repository"), number),
		.number = (unsigned)number,
		.base = text_copy(json_get_text(item, "base")),
		.title = text_copy(json_get_text(item, "title")),
		.branch = text_copy(json_get_text(item, "branch")),
		.head = text_copy(text_is_hex(head) ? head : PULL_HEAD_UNKNOWN),
		.actor = actor_of(forge, author),
		.fork = json_get_flag(item, "fork"),
		.unlisted_bot = is_from_unlisted_bot(listing->forge, item),
	};
	pull->may_run = !pull->fork && !pull->unlisted_bot;
	if (pull->may_run || !forge->config.forks)
		return 0;
	if (text_is_hex(head) &&
	    check_approval(listing, pull, json_get_number(item, "updated_at"), err) == 0) {
		pull->awaits_approval = !pull->may_run;
		return 0;
	}
	/* It is not known whether an approval stands. Without a head, nothing new can start. */
	text_set(&pull->head, PULL_HEAD_UNKNOWN);
	pull->may_run = true;
	return text_is_hex(head) ? -1 : 0;
}

/* Pages shift while they are read, so one that is on none of them may still be open. */
static int read_one(struct listing *listing, int64_t number, struct error *err)
{
	owned(char) path = text_format("pulls/%" PRId64, number);
	scoped(call) call = { .path = path };
	scoped(call) repository = { .path = "" };

	if (call_make(listing->forge, &call, err) == 0) {
		owned(json) item = listing_reduce_pull(call.result);

		return add_if_open(listing, item, err);
	}
	if (call.reply.status != HTTP_NOT_FOUND)
		return -1;
	/* 404 is also the answer about a repository that is hidden from the token. */
	error_release(err);
	return call_make(listing->forge, &repository, err);
}

static void add_if_still_open(struct listing *listing, const char *key, int64_t number)
{
	scoped(error) err = { 0 };

	if (contains(listing->pulls, number) || read_one(listing, number, &err) == 0)
		return;
	note_problem(listing, number, &err);
	if (!contains(listing->pulls, number))
		*list_add(listing->pulls) = (struct pull){
			.key = text_copy(key),
			.number = (unsigned)number,
			.head = text_copy(PULL_HEAD_UNKNOWN),
			.actor = actor_of(listing->forge, NULL),
			.may_run = true,
		};
}

static int by_number(const void *a, const void *b)
{
	return (int)((const struct pull *)a)->number - (int)((const struct pull *)b)->number;
}

int listing_read(struct forge *forge, const struct strings *branches, json_t *known,
		 struct pulls *pulls, struct error *problem, struct error *err)
{
	scoped(listing) listing = { forge, branches, pulls, problem, json_object(), json_object() };
	const struct paging paging = { "pulls?state=open", listing_reduce_pull,
				       cached(&listing, "pages"), listing.pages };
	owned(json) items = NULL;
	const char *key = NULL;
	json_t *number = NULL;

	if (pages_read(forge, &paging, &items, err) < 0)
		return -1;
	json_each (item, items) {
		scoped(error) failure = { 0 };

		if (add_if_open(&listing, item, &failure) < 0)
			note_problem(&listing, json_get_number(item, "number"), &failure);
	}
	json_object_foreach (known, key, number)
		add_if_still_open(&listing, key, json_integer_value(number));
	if (pulls->count > 0)
		qsort(pulls->items, pulls->count, sizeof(*pulls->items), by_number);
	json_decref(forge->listing);
	forge->listing = json_pack("{sO sO}", "pages", listing.pages, "unapproved",
				   listing.unapproved);
	return 0;
}
