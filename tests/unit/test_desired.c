/*
 * How readings, reviews and decisions become the desired state. The ledger, the repository and the
 * reader's handlers are real. Only the reader's processes are replaced: this file defines the
 * functions of desired/readers.h, so that a test chooses when each reply comes, and can forge it.
 * It defines those of desired/fetcher.h too, so that a test of the tracker says when a fetch ends.
 */
#include <string.h>

#include "base/random.h"
#include "desired/combiner.h"
#include "desired/fetcher.h"
#include "desired/forecast.h"
#include "desired/pull_refs.h"
#include "desired/requests.h"
#include "desired/submissions.h"
#include "desired/tracker.h"
#include "desired/unmerged.h"
#include "reader/declarations.h"
#include "reader/history.h"
#include "reader/process.h"
#include "reader/requested.h"
#include "reader/review.h"
#include "support/playground.h"
#include "worker/serve.h"

#define SPEC(name, keys) "echo '{services: {w: {command: a}}, " keys "}' >stacks/" name ".yaml\n"
#define SHOP SPEC("shop", "children: {egress: [a.test:1]}")
#define STRICTER_SHOP SPEC("shop", "children: {}")
#define KID "echo '{parent: shop, egress: [a.test:1]}' >stacks/kid.yaml\n"
#define TOO_MANY_FILES "for n in $(seq 34); do printf '#%01000000d' 0 >stacks/large$n.yaml; done\n"

static const struct worker_handler handlers[] = {
	{ "commit", reader_read_commit },     { "review", reader_review },
	{ "decide", reader_decide },	      { "submit", reader_submit },
	{ "unmerged", reader_list_unmerged },
};

struct reader_call {
	enum reader reader;
	const char *kind;
	json_t *arguments;
	reader_done *done;
	void *context;
};

static struct {
	struct config config;
	struct setup setup;
	struct tracker_context context;
	struct combiner *combiner;
	struct requests *requests;
	struct submissions *submissions;
	struct tracker *tracker; /* NULL unless the test makes one, which has its own combiner */
	fetch_done *fetched;

	struct reader_call calls[64];
	size_t sent, answered;
	json_t *last_result;
	bool key_is_revoked;
	char *outcome; /* of the last submission, search or forecast */
} host;

struct reader_call *readers_send(struct readers *readers UNUSED, enum reader reader,
				 const char *kind, json_t *arguments, reader_done *done,
				 void *context)
{
	assert_true(host.sent < ARRAY_SIZE(host.calls));
	host.calls[host.sent] = (struct reader_call){ reader, kind, arguments, done, context };
	return &host.calls[host.sent++];
}

void reader_call_cancel(struct reader_call *call)
{
	if (call)
		call->done = NULL;
}

/* clang-format off */
struct readers *readers_new(sd_event *e UNUSED, const struct setup *s UNUSED) { return NULL; }
void readers_free(struct readers *r UNUSED) {}
void fetcher_free(struct fetcher *f UNUSED) {}
void fetcher_end_round(struct fetcher *f UNUSED) {}
uint64_t fetcher_request(struct fetcher *f UNUSED) { return 0; }
bool fetcher_has_served(const struct fetcher *f UNUSED, uint64_t n UNUSED) { return true; }
void fetcher_hurry(struct fetcher *f UNUSED) {}
void fetcher_fetch_all(struct fetcher *f UNUSED, fetch_done *d UNUSED, void *c UNUSED) {}
/* clang-format on */

struct fetcher *fetcher_new(const struct tracker_context *context UNUSED,
			    struct forge_queue *forge UNUSED, fetch_done *fetched,
			    void *fetched_context UNUSED)
{
	host.fetched = fetched;
	return NULL;
}

/* The oldest call that has had no reply, or NULL. */
static struct reader_call *next_call(void)
{
	while (host.answered < host.sent && !host.calls[host.answered].done)
		host.answered++;
	return host.answered < host.sent ? &host.calls[host.answered] : NULL;
}

/* Replies to the next call, which must be of that kind. `forge` may change the result first. */
static void reply_forged(const char *kind, void (*forge)(json_t *result))
{
	const struct reader_call *call = next_call();
	scoped(error) err = { 0 };

	assert_non_null(call);
	assert_string_equal(call->kind, kind);
	host.answered++;
	json_decref(take(host.last_result));
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (text_equal(handlers[i].kind, kind))
			handlers[i].handle(call->arguments, &host.last_result, &err);
	if (forge)
		forge(host.last_result);
	call->done(&(struct reader_reply){ host.last_result, host.last_result ? NULL : &err },
		   call->context);
}

static void reply(const char *kind)
{
	reply_forged(kind, NULL);
}

static void reply_to_all(void)
{
	while (next_call())
		reply(next_call()->kind);
}

static void overrun(void)
{
	const struct reader_call *call = next_call();
	scoped(error) err = { 0 };

	assert_non_null(call);
	host.answered++;
	error_set(&err, FAULT_TRANSIENT, "too slow");
	call->done(&(struct reader_reply){ NULL, &err, true }, call->context);
}

static int begin(void **state)
{
	scoped(error) err = { 0 };

	playground_enter(state);
	shell("touch host.yaml; git init -q -b main work; mkdir work/stacks\n"
	      "git -C work -c user.name=A -c user.email=a@b commit -q --allow-empty -m first");
	assert_works(config_load("host.yaml", &host.config, &err));
	host.setup = (struct setup){ .config = &host.config, .settings.branch = "main" };
	host.context.setup = &host.setup;
	assert_works(loop_new(&host.context.loop, &err));
	assert_works(ledger_open("data", "web-1", &host.context.ledger, &err));

	owned(json) setup = reader_setup("test", 0, 0, "data/repo.git", &host.config, NULL);

	assert_works(reader_configure(setup, &err));
	host.combiner = combiner_new(&host.context);
	host.requests = requests_new(host.combiner);
	host.submissions = submissions_new(host.combiner);
	return 0;
}

static int end(void **state)
{
	if (host.tracker)
		tracker_free(host.tracker);
	submissions_free(host.submissions);
	requests_free(host.requests);
	combiner_free(host.combiner);
	ledger_free(host.context.ledger);
	loop_free(host.context.loop);
	config_release(&host.config);
	for (size_t i = 0; i < host.sent; i++)
		json_decref(host.calls[i].arguments);
	json_decref(host.last_result);
	free(host.outcome);
	host = (__typeof__(host)){ 0 };
	return playground_leave(state);
}

/* Commits what the script does, as if it had been fetched. A new branch starts from main. */
static char *commit_on(const char *branch, const char *script)
{
	return shell_output(
		"cd work; git switch -q main; git switch -q %1$s 2>/dev/null || git switch -qc %1$s\n"
		"mkdir -p stacks\n%2$s\ngit add -A\n"
		"git -c user.name=Dev -c user.email=dev@example.test commit -q --allow-empty -m x\n"
		"git push -q ../data/repo.git HEAD:refs/remotes/origin/%1$s; git rev-parse HEAD",
		branch, script);
}

static void on_read(struct reading *reading, bool follows UNUSED, struct error *failure,
		    void *context UNUSED)
{
	text_set(&host.outcome, failure ? failure->text : NULL);
	if (reading)
		combiner_set_main(host.combiner, reading);
}

static void start_reading(const char *script)
{
	owned(char) commit = commit_on("main", script);

	reading_start(&host.context,
		      &(struct reading_order){ READER_MAIN, commit, host.combiner->main,
					       .done = on_read });
}

/* Has the commit read ahead of the calls that wait, as its own reader would. */
static void push(const char *script)
{
	start_reading(script);

	struct reader_call call = host.calls[--host.sent];
	owned(json) arguments = call.arguments;
	scoped(error) err = { 0 };

	json_decref(take(host.last_result));
	assert_works(reader_read_commit(arguments, &host.last_result, &err));
	call.done(&(struct reader_reply){ host.last_result }, call.context);
	assert_null(host.outcome);
}

static void list_pull(const char *head, bool may_run)
{
	struct pull pull = { "key", 12, "topic", (char *)head, "gitea:dev", .may_run = may_run };

	reviews_set_open(host.combiner->reviews, &(struct pulls){ &pull, 1 });
	combiner_update(host.combiner);
}

static const struct review *the_review(void)
{
	return map_get(reviews_all(host.combiner->reviews), "key");
}

static int confirm_key(void *context UNUSED, struct error *err)
{
	return host.key_is_revoked ? error_set(err, FAULT_DENIED, "the key is revoked") : 0;
}

static void on_submitted(const struct strings *stacks, struct error *failure, void *context UNUSED)
{
	text_move(&host.outcome, failure ? text_copy(failure->text) : strings_join(stacks, " "));
}

static void submit(const char *spec)
{
	const struct strings parents = { (char *[]){ "shop" }, 1 };
	const struct submission_order order = { { spec },
						"key:bot",
						.parents = &parents,
						.confirm = confirm_key,
						.done = on_submitted };
	scoped(error) err = { 0 };

	assert_works(submissions_add(host.submissions, &order, &err));
}

static char *names_in(const struct desired *desired)
{
	scoped(strings) names = { 0 };

	list_each (entry, &desired->releases)
		strings_add(&names, entry->key);
	if (desired->unsure.count > 0)
		strings_add(&names, "?");
	return strings_join(&names, " ");
}

static const struct desired *desired_now(void)
{
	return host.tracker ? tracker_desired(host.tracker) : host.combiner->desired;
}

/* The stacks' names, and then "?" if any origin is unsure. */
#define assert_desired(expected) \
	do { \
		owned(char) names_ = names_in(desired_now()); \
		assert_string_equal(names_, expected); \
	} while (0)

static const struct release *release_of(const char *name)
{
	return map_get(&desired_now()->releases, name);
}

static json_t *changed_in(const json_t *result, const char *key)
{
	return json_object_get(json_object_get(result, key), "changed");
}

static void only_releases_that_changed_come_back(void **state UNUSED)
{
	push(SHOP SPEC("blog", "") SPEC("wiki", ""));
	assert_int_equal(json_object_size(changed_in(host.last_result, "releases")), 3);

	push(SPEC("blog", "env: {A: b}") "rm stacks/wiki.yaml");
	assert_int_equal(json_object_size(changed_in(host.last_result, "releases")), 1);
	assert_desired("blog shop");
	assert_string_equal(pairs_get(&release_of("blog")->spec->env, "A"), "b");
	assert_string_equal(release_of("shop")->revision, host.combiner->desired->revision);

	/* The file is no part of a release's own digest. */
	push("mv stacks/shop.yaml stacks/shop.yml");
	assert_string_equal(release_of("shop")->file, "stacks/shop.yml");
}

static void a_child_comes_back_if_only_its_terms_change(void **state UNUSED)
{
	push(SPEC("shop", "children: {max: 3}") "echo '{parent: shop}' >stacks/kid.yaml");

	owned(release) before = release_ref((struct release *)release_of("kid"));

	push(SPEC("shop", "children: {max: 4}"));
	assert_true(release_equal(release_of("kid"), before));
	assert_int_equal(release_of("kid")->terms.max, 4);
}

static void an_invalid_parent_still_bounds_its_children(void **state UNUSED)
{
	push(SPEC("shop", "nonsense: 1, children: {egress: [a.test:1], max: 3}"));

	const struct stack *parent = map_get(&host.combiner->desired->parents, "shop");

	assert_desired("");
	assert_int_equal(host.combiner->desired->problems.count, 1);
	assert_int_equal(parent->children.max, 3);
	assert_int_equal(parent->children.max_ttl_s, 0);
	assert_true(strings_contain(&parent->children.egress, "a.test:1"));
}

static struct action *first_action(enum action_kind kind, const char *name)
{
	struct action *action = action_new(kind, name, "git:ada", NULL);

	action->release = release_ref((struct release *)release_of(name));
	action->allotment.incarnation = text_copy("0123456789ab");
	action->allotment.uid = STRANGER;
	return action;
}

static void put_in_line(const char *name, uint64_t position)
{
	owned(action) action = first_action(ACTION_WAIT, name);

	action->why = text_copy("there is no room");
	action->allotment.queue_position = position;
	ledger_apply(host.context.ledger, action);
}

static void provision(const char *name)
{
	owned(action) action = first_action(ACTION_PROVISION, name);

	ledger_end(host.context.ledger, ledger_begin(host.context.ledger, action, NULL), action,
		   &(struct outcome){ .result = RESULT_OK }, NULL);
}

static void a_stack_that_is_made_during_a_reading_counts_for_its_renames(void **state UNUSED)
{
	push(SPEC("old", ""));
	free(commit_on("main", "rm stacks/old.yaml\n" SPEC("new", "renamed_from: old")));
	start_reading(SPEC("new", ""));
	provision("old");

	reply_to_all();

	assert_non_null(pairs_get(&host.combiner->desired->renames, "new"));
}

static void a_commit_that_is_too_large_to_read_does_not_block_later_ones(void **state UNUSED)
{
	push(SPEC("old", ""));
	provision("old");
	free(commit_on("main", "rm stacks/old.yaml\n" SPEC("new", "renamed_from: old")));
	free(commit_on("main", TOO_MANY_FILES));

	push("rm stacks/large*\n" SPEC("new", ""));

	assert_non_null(pairs_get(&host.combiner->desired->renames, "new"));
}

static void a_request_is_unsure_until_it_is_decided_under_its_new_parent(void **state UNUSED)
{
	push(SHOP);
	submit("{name: mine, parent: shop, slices: 2, egress: [a.test:1]}");
	reply("submit");
	assert_string_equal(host.outcome, "mine-1 mine-2");

	push(SPEC("blog", ""));
	assert_null(next_call());
	assert_desired("blog mine-1 mine-2 shop");

	push(STRICTER_SHOP SPEC("mine-2", ""));
	assert_desired("blog shop ?");
	assert_int_equal(host.combiner->desired->problems.count, 1);
	assert_true(requests_is_undecided(host.requests, "mine-1"));
	assert_non_null(requests_id(host.requests, "mine-1"));
	assert_false(combiner_is_current(host.combiner));

	reply("decide");
	assert_desired("blog mine-1 mine-2 shop");
	assert_int_equal(release_of("mine-1")->spec->egress.count, 0);
	assert_false(requests_is_undecided(host.requests, "mine-1"));
}

static void only_a_current_refusal_withdraws_a_request(void **state UNUSED)
{
	const struct map *requests = ledger_requests(host.context.ledger);

	push(SHOP);
	submit("{name: mine, parent: shop}");
	reply("submit");
	push("rm stacks/shop.yaml");
	push(STRICTER_SHOP);
	reply("decide");
	requests_pass(host.requests);
	assert_int_equal(requests->count, 1);

	overrun();
	requests_pass(host.requests);
	assert_desired("shop ?");
	decisions_retry(host.combiner->decisions);
	combiner_update(host.combiner);
	assert_null(next_call());
	assert_int_equal(requests->count, 1);

	push("rm stacks/shop.yaml");
	reply("decide");
	requests_pass(host.requests);
	assert_int_equal(requests->count, 0);
}

/* If the request were unsure, the planner would expire or restrict its stack before removing it. */
static void a_request_whose_parent_is_gone_is_not_unsure(void **state UNUSED)
{
	push(SHOP);
	submit("{name: mine, parent: shop}");
	reply("submit");

	push("rm stacks/shop.yaml");
	assert_desired("");
	assert_true(requests_is_undecided(host.requests, "mine"));
	push(SPEC("shop", ""));
	assert_desired("shop");
	push(SPEC("shop", "nonsense: 1"));
	assert_desired("?");
}

/* Puts a request for a child of `shop` into the ledger, as an earlier reconciler has left it. */
static void store_request(const char *name, const char *basis, const char *revision)
{
	struct stack_request *request = xalloc(sizeof(*request));

	*request = (struct stack_request){
		.name = text_copy(name),
		.id = random_hex(8),
		.actor = text_copy("key:bot"),
		.basis = text_copy(basis),
		.revision = text_copy(revision),
		.document = json_pack("{ss ss ss}", "name", name, "parent", "shop", "source", "."),
	};
	ledger_put_request(host.context.ledger, name, request);
}

static void a_commit_that_cannot_be_read_refuses_no_stored_request(void **state UNUSED)
{
	owned(char) large = commit_on("main", SHOP TOO_MANY_FILES);
	owned(char) small = commit_on("main", "rm stacks/large*");

	store_request("fine", small, small);
	store_request("large", large, small);
	store_request("lost", small, "0123456789012345678901234567890123456789");
	push("");
	reply_to_all();
	requests_pass(host.requests);

	assert_desired("fine shop ?");
	assert_int_equal(host.combiner->desired->unsure.count, 2);
	assert_int_equal(ledger_requests(host.context.ledger)->count, 3);
}

static void whatever_is_first_in_line_for_room_is_read_first(void **state UNUSED)
{
	push(SHOP);

	owned(char) head = commit_on("topic", KID);
	struct pull pulls[] = { { "a", 1, "a", head, "gitea:dev", .may_run = true },
				{ "b", 2, "b", head, "gitea:dev", .may_run = true } };

	reviews_set_open(host.combiner->reviews, &(struct pulls){ pulls, 2 });
	combiner_update(host.combiner);
	submit("{name: a, parent: shop}");
	submit("{name: b, parent: shop}");
	reply_to_all();
	put_in_line("pr-2-kid", 1);
	put_in_line("b", 2);
	put_in_line("pr-1-kid", 3);
	put_in_line("a", 4);

	push(STRICTER_SHOP);
	reply("review");
	reply("decide");
	combiner_update(host.combiner);

	assert_desired("b pr-2-kid shop ?");
}

static void a_submission_is_checked_again_when_its_reply_comes(void **state UNUSED)
{
	push(SHOP);
	submit("{name: mine, parent: shop}");
	submit("{name: mine, parent: shop}");
	reply_to_all();
	assert_string_equal(host.outcome, "stack name 'mine' is already taken");

	submit("{name: other, parent: shop}");
	host.key_is_revoked = true;
	reply("submit");
	assert_string_equal(host.outcome, "the key is revoked");
	host.key_is_revoked = false;

	submit("{name: other, parent: shop, egress: [a.test:1]}");
	push(STRICTER_SHOP);
	reply_to_all();
	assert_non_null(strstr(host.outcome, "a.test:1"));
	assert_desired("mine shop");
}

static const char *forged_path, *forged_value;

/* Sets a member, named as in "terms.origin.key", of the one release in the result. */
static void forge_release(json_t *result)
{
	json_t *changed = json_object_get(result, "previews") ? changed_in(result, "previews") :
								changed_in(result, "stacks");
	json_t *object = json_object_iter_value(json_object_iter(changed));
	scoped(strings) keys = { 0 };

	strings_split(&keys, forged_path, ".");
	for (size_t i = 0; i + 1 < keys.count; i++)
		object = json_object_get(object, keys.items[i]);
	assert_int_equal(json_object_set_new(object, keys.items[keys.count - 1],
					     json_loads(forged_value, JSON_DECODE_ANY, NULL)),
			 0);
}

static const char *const forgeries[][3] = {
	{ "terms.origin", "null", "another origin" },
	{ "terms.origin.key", "\"0123\"", "another origin" },
	{ "terms.origin.repo", "\"api\"", "another origin" },
	{ "terms.origin.head", "\"ab12\"", "another origin" },
	{ "spec.name", "\"shop\"", "incomplete" },
	{ "spec.egress", "[\"b.test:1\"]", "more than is allowed" },
	{ "spec.secrets", "{\"KEY\": \"host\"}", "more than is allowed" },
	{ "spec.github", "{\"contents\": \"write\"}", "more than is allowed" },
	{ "terms.state", "true", "more than is allowed" },
	{ "terms.private_egress", "[\"10.0.0.1:22\"]", "more than is allowed" },
};

static void a_reader_cannot_give_a_stack_another_origin_or_more_than_is_allowed(void **state UNUSED)
{
	push(SHOP);

	owned(char) head = commit_on("topic", KID);

	for (size_t i = 0; i < ARRAY_SIZE(forgeries); i++) {
		forged_path = forgeries[i][0];
		forged_value = forgeries[i][1];
		list_pull(head, true);
		reply_forged("review", forge_release);
		submit("{name: mine, parent: shop}");
		reply_forged("submit", forge_release);
		if (!the_review()->failure || !strstr(the_review()->failure, forgeries[i][2]) ||
		    !strstr(host.outcome, forgeries[i][2]))
			fail_msg("%s: '%s', '%s'", forged_path, the_review()->failure,
				 host.outcome);
		assert_desired("shop ?");
	}
	list_pull(head, true);
	reply("review");
	assert_desired("pr-12-kid shop");
}

static void a_review_of_an_earlier_main_branch_or_head_is_not_used(void **state UNUSED)
{
	push(SHOP);

	owned(char) first = commit_on("topic", KID);
	owned(char) second = commit_on("topic", "echo text >README");

	list_pull(first, true);
	list_pull(second, true);
	push(STRICTER_SHOP);
	reply("review");
	combiner_update(host.combiner);
	assert_desired("shop ?");

	reply("review");
	assert_desired("pr-12-kid shop");
	assert_string_equal(release_of("pr-12-kid")->revision, second);
	assert_int_equal(release_of("pr-12-kid")->spec->egress.count, 0);
	assert_null(next_call());
}

static void a_head_that_overran_is_not_read_again_and_main_can_still_end_it(void **state UNUSED)
{
	push(SHOP);

	owned(char) good = commit_on("topic", KID);
	owned(char) bad = commit_on("topic", "echo text >README");

	list_pull(good, true);
	reply("review");
	provision("pr-12-kid");
	list_pull(bad, true);
	overrun();
	reply("review");
	assert_string_equal(the_review()->failure, "too slow");
	assert_desired("pr-12-kid shop ?");
	assert_string_equal(release_of("pr-12-kid")->revision, good);

	list_pull(bad, true);
	assert_null(next_call());

	push(SPEC("shop", ""));
	reply("review");
	assert_string_equal(the_review()->failure, "too slow");
	assert_desired("shop");
}

static void nothing_waits_for_a_pull_request_that_may_not_run(void **state UNUSED)
{
	push(SHOP);

	owned(char) head = commit_on("topic", KID);

	list_pull(head, false);
	assert_int_equal(next_call()->reader, READER_UNAPPROVED);
	assert_true(combiner_is_current(host.combiner));
	assert_desired("shop");
	reply("review");
	assert_int_equal(json_array_size(json_object_get(the_review()->plan, "stacks")), 1);
}

static void on_searched(const struct pulls *open, struct error *failure, void *context UNUSED)
{
	assert_null(failure);
	assert_int_equal(open->count, 1);
	text_move(&host.outcome, text_format("%s %s", open->items->branch, open->items->actor));
}

static void search_branches(struct unmerged_search *search)
{
	scoped(pulls) branches = { 0 };
	scoped(error) err = { 0 };

	text_set(&host.outcome, NULL);
	assert_works(pull_refs_list_branches(ledger_repo(host.context.ledger), &branches, &err));
	unmerged_search_start(search, host.combiner->desired->revision, &branches);
}

static void the_history_is_walked_only_when_a_branch_has_moved(void **state UNUSED)
{
	struct unmerged_search *search = unmerged_search_new(&host.context, on_searched, NULL);

	free(commit_on("preview/merged", SHOP));
	push("git merge -q --ff-only preview/merged");
	free(commit_on("preview/open", KID));
	search_branches(search);
	reply("unmerged");
	assert_string_equal(host.outcome, "preview/open git:dev@example.test");

	search_branches(search);
	assert_null(next_call());
	assert_string_equal(host.outcome, "preview/open git:dev@example.test");

	free(commit_on("preview/open", ""));
	search_branches(search);
	reply("unmerged");
	unmerged_search_free(search);
}

static void fetch(void)
{
	host.fetched(NULL, NULL, host.tracker);
}

static void a_failed_search_keeps_a_preview_whose_earlier_head_is_merged(void **state UNUSED)
{
	host.tracker = tracker_new(host.context.loop, &host.setup, host.context.ledger, NULL);
	free(commit_on("main", SHOP));

	owned(char) first = commit_on("preview/x", KID);

	fetch();
	reply_to_all();
	provision("pr-x-kid");
	free(commit_on("main", "git merge -q --ff-only preview/x"));

	owned(char) second = commit_on("preview/x", "echo '{parent: shop}' >stacks/kid.yaml");

	fetch();
	reply("commit");
	overrun();
	reply_to_all();
	assert_true(tracker_is_current(host.tracker));
	assert_desired("kid pr-x-kid shop ?");
	assert_string_equal(release_of("pr-x-kid")->revision, first);

	free(commit_on("main", ""));
	fetch();
	reply_to_all();
	assert_desired("kid pr-x-kid shop");
	assert_string_equal(release_of("pr-x-kid")->revision, second);
}

static void on_forecast(const struct forecast *forecast, const struct error *failure,
			void *context UNUSED)
{
	assert_null(failure);
	assert_int_equal(((struct release *)map_get(&forecast->desired->releases, "mine"))
				 ->spec->egress.count,
			 0);
	text_move(&host.outcome, names_in(forecast->desired));
}

static void a_forecast_has_previews_and_requests_and_changes_nothing(void **state UNUSED)
{
	push(SHOP);
	submit("{name: mine, parent: shop, egress: [a.test:1]}");
	reply("submit");
	free(commit_on("preview/x", KID));

	owned(char) next = commit_on("next", STRICTER_SHOP SPEC("blog", ""));

	forecast_start(host.combiner, next, NULL, on_forecast, NULL);
	reply_to_all();

	assert_string_equal(host.outcome, "blog mine pr-x-kid shop");
	assert_desired("mine shop");
	assert_int_equal(release_of("mine")->spec->egress.count, 1);
}

static void a_forecast_ends_although_a_request_is_made_meanwhile(void **state UNUSED)
{
	push(SHOP);
	free(commit_on("preview/x", KID));
	forecast_start(host.combiner, host.combiner->desired->revision, NULL, on_forecast, NULL);
	reply("commit");
	submit("{name: mine, parent: shop, egress: []}");
	reply("unmerged");
	reply("submit");
	reply_to_all();

	assert_string_equal(host.outcome, "mine pr-x-kid shop");
}

static void a_forecast_ends_although_a_request_is_withdrawn_meanwhile(void **state UNUSED)
{
	scoped(strings) stacks = { 0 };
	scoped(error) err = { 0 };

	push(SHOP);
	submit("{name: mine, parent: shop}");
	submit("{name: other, parent: shop}");
	reply_to_all();

	owned(char) next = commit_on("next", STRICTER_SHOP);

	forecast_start(host.combiner, next, NULL, on_forecast, NULL);
	reply("commit");
	reply("decide");
	assert_works(requests_withdraw(host.requests, "other", "key:bot", "done", &stacks, &err));
	while (sd_event_run(loop_events(host.context.loop), 200 * 1000) > 0)
		continue;
	reply("decide");

	assert_string_equal(host.outcome, "mine shop");
}

#define host_test(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		host_test(only_releases_that_changed_come_back),
		host_test(a_child_comes_back_if_only_its_terms_change),
		host_test(an_invalid_parent_still_bounds_its_children),
		host_test(a_stack_that_is_made_during_a_reading_counts_for_its_renames),
		host_test(a_commit_that_is_too_large_to_read_does_not_block_later_ones),
		host_test(a_request_is_unsure_until_it_is_decided_under_its_new_parent),
		host_test(only_a_current_refusal_withdraws_a_request),
		host_test(a_request_whose_parent_is_gone_is_not_unsure),
		host_test(a_commit_that_cannot_be_read_refuses_no_stored_request),
		host_test(whatever_is_first_in_line_for_room_is_read_first),
		host_test(a_submission_is_checked_again_when_its_reply_comes),
		host_test(a_reader_cannot_give_a_stack_another_origin_or_more_than_is_allowed),
		host_test(a_review_of_an_earlier_main_branch_or_head_is_not_used),
		host_test(a_head_that_overran_is_not_read_again_and_main_can_still_end_it),
		host_test(nothing_waits_for_a_pull_request_that_may_not_run),
		host_test(the_history_is_walked_only_when_a_branch_has_moved),
		host_test(a_failed_search_keeps_a_preview_whose_earlier_head_is_merged),
		host_test(a_forecast_has_previews_and_requests_and_changes_nothing),
		host_test(a_forecast_ends_although_a_request_is_made_meanwhile),
		host_test(a_forecast_ends_although_a_request_is_withdrawn_meanwhile),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
