#include "desired/fetcher.h"

#include "base/text.h"
#include "desired/pulls.h"
#include "desired/reading.h"
#include "desired/reviews.h"
#include "forge/queue.h"
#include "git/remote_errors.h"
#include "git/remote_watch.h"
#include "ledger/remote_failure.h"
#include "worker/subprocess.h"

enum {
	/* The first fetch brings the whole history; after it, a long silence is a hang. */
	FIRST_FETCH_TIMEOUT_MS = 30 * 60 * 1000,
	FETCH_TIMEOUT_MS = 2 * 60 * 1000,
	/* Asking the forge also renews the token that git uses. */
	FORGE_INTERVAL_MAX_S = 5 * 60,
};

struct questions {
	struct question {
		char *revision;
		forecast_done *done;
		void *context;
		struct reply reply;
	} * items;
	size_t count;
};

struct follower {
	struct tracker *tracker;
	struct alarm poll, next, retry;
	struct remote_watch *watch;
	sd_event_source *watching;

	/*
	 * One round runs at a time, and serves the tickets and questions that came before it.
	 * It asks the forge first, so that no pull request is newer than the main branch.
	 */
	bool busy;
	struct subprocess *child;
	bool listed; /* the forge has answered, with these */
	struct pulls pulls;
	struct pulls lacking; /* those whose heads are still to be fetched */
	struct error lack;    /* why one of them could not be */
	uint64_t requested, serving, served;
	bool hurried; /* a round is wanted, if only a quick one */
	bool adopts;  /* this round does more than answer questions */
	struct questions waiting, asked;
};

uint64_t follower_request(struct follower *follower)
{
	alarm_set(&follower->next, 0);
	return ++follower->requested;
}

void follower_hurry(struct follower *follower)
{
	follower->hurried = true;
	alarm_set(&follower->next, 0);
}

bool follower_has_served(const struct follower *follower, uint64_t ticket)
{
	return follower->served >= ticket;
}

void follower_plan(struct follower *follower, const char *revision, forecast_done *done,
		   void *context)
{
	*list_add(&follower->waiting) = (struct question){ text_copy(revision), done, context };
	alarm_set(&follower->next, 0);
}

void follower_resolve(struct follower *follower, const char *revision, struct reply reply)
{
	*list_add(&follower->waiting) = (struct question){ text_copy(revision), .reply = reply };
	alarm_set(&follower->next, 0);
}

static int work_out(const struct follower *follower, const struct question *question,
		    struct error *err)
{
	owned(char) commit = NULL;

	if (reading_resolve(follower->tracker, question->revision, &commit, err) < 0)
		return -1;
	if (question->done)
		return reading_explain(follower->tracker, commit,
				       follower->listed ? &follower->pulls : NULL, question->done,
				       question->context, err);
	reply_result(&question->reply, json_pack("{ss}", "revision", commit));
	return 0;
}

static void answer(struct follower *follower, struct questions *questions,
		   const struct error *failure)
{
	list_each (question, questions) {
		scoped(error) err = { 0 };
		bool failed = failure || work_out(follower, question, &err) < 0;

		if (failed && question->done)
			question->done(NULL, failure ? failure : &err, question->context);
		else if (failed)
			reply_error(&question->reply, failure ? failure : &err);
		free(question->revision);
	}
	free(questions->items);
	*questions = (struct questions){ 0 };
}

static bool has_forge(const struct config *config)
{
	return config->forge.kind != FORGE_NONE;
}

static int64_t interval_s(const struct config *config)
{
	return has_forge(config) ? MIN(config->interval_s, FORGE_INTERVAL_MAX_S) :
				   config->interval_s;
}

static int adopt(struct follower *follower, struct error *err)
{
	struct tracker *tracker = follower->tracker;

	if (reading_adopt(tracker, err) < 0)
		return -1;
	if (!has_forge(tracker->setup->config))
		follower->listed = pulls_from_branches(tracker, &follower->pulls, err) == 0;
	reviews_update(tracker->reviews, follower->listed ? &follower->pulls : NULL);
	if (follower->listed)
		pulls_prune(tracker, &follower->pulls, err);
	return err->text ? -1 : 0;
}

/* Ends the round of fetching, with NULL if it went well. */
static void finish(struct follower *follower, struct error *failure)
{
	struct tracker *tracker = follower->tracker;
	scoped(error) err = { 0 };

	trail_set_fetching(ledger_trail(tracker->ledger), false);
	answer(follower, &follower->asked, failure);
	if (follower->adopts) {
		if (!failure && adopt(follower, &err) < 0)
			failure = &err;
		loop_set_trouble(tracker->loop, TROUBLE_FETCH, failure);
		loop_set_trouble(tracker->loop, TROUBLE_HEAD,
				 follower->lack.text ? &follower->lack : NULL);
	}
	if (follower->serving > follower->served) {
		follower->served = follower->serving;
		alarm_set(&follower->poll, interval_s(tracker->setup->config) * 1000);
	}
	pulls_release(&follower->pulls);
	pulls_release(&follower->lacking);
	error_release(&follower->lack);
	follower->busy = follower->listed = false;
	alarm_set(&follower->next, 0);
	loop_wake(tracker->loop);
}

static void finish_badly(struct follower *follower, const struct subprocess_end *end)
{
	scoped(error) err = { 0 };

	if (remote_take_retry(&follower->tracker->setup->remote, end->complaints)) {
		alarm_set(&follower->retry, REMOTE_RETRY_MS);
		return;
	}
	/* During a rate limit, git is the first to learn that a token has been revoked. */
	if (remote_was_refused(end->complaints))
		forge_queue_renew_token(follower->tracker->forge);
	remote_failure_explain(end, &follower->tracker->setup->remote, &err);
	error_wrap(&err, "cannot fetch %s", follower->tracker->setup->remote.shown_url);
	finish(follower, &err);
}

static void run_git(struct follower *follower, const struct process *command,
		    void (*ended)(const struct subprocess_end *, void *))
{
	const struct tracker *tracker = follower->tracker;
	bool first = !tracker->desired && tracker->setup->settings.branch &&
		     !trail_tip(ledger_trail(tracker->ledger));
	const struct subprocess_options options = {
		.timeout_ms = first ? FIRST_FETCH_TIMEOUT_MS : FETCH_TIMEOUT_MS,
		.ended = ended,
		.context = follower,
	};
	scoped(error) err = { 0 };

	if (subprocess_start(loop_events(tracker->loop), command, &options, &follower->child,
			     &err) < 0)
		finish(follower, &err);
}

/* Fetches the branches, and the heads of the last `heads` pull requests that lack theirs. */
static void fetch(struct follower *follower, size_t heads,
		  void (*ended)(const struct subprocess_end *, void *))
{
	const struct tracker *tracker = follower->tracker;
	/* A round that serves no ticket and no question is only for a push. */
	bool quick = follower->serving == follower->served && follower->asked.count == 0;
	scoped(strings) optional = { 0 };
	scoped(process) command = { 0 };

	if (follower->asked.count > 0)
		strings_add(&optional, "*");
	else if (!has_forge(tracker->setup->config))
		strings_add(&optional, PULL_BRANCH_PREFIX "*");
	if (follower->asked.count == 0 && !quick)
		strings_add(&optional, trail_branch(ledger_trail(tracker->ledger)));
	remote_fetch_command(&tracker->setup->remote, tracker->setup->settings.branch, &optional,
			     quick, &command);
	for (size_t i = follower->lacking.count - heads; i < follower->lacking.count; i++)
		pulls_add_to_fetch(&follower->lacking.items[i], &command);
	trail_set_fetching(ledger_trail(tracker->ledger), !quick);
	run_git(follower, &command, ended);
}

static void on_one_fetched(const struct subprocess_end *end, void *context)
{
	struct follower *follower = context;
	struct pull *pull = &follower->lacking.items[--follower->lacking.count];

	follower->child = NULL;
	if (!end->ok) {
		remote_failure_explain(end, &follower->tracker->setup->remote, &follower->lack);
		error_wrap(&follower->lack, "cannot fetch pull request %u", pull->number);
	}
	pull_release(pull);
	if (follower->lacking.count > 0)
		fetch(follower, 1, on_one_fetched);
	else
		finish(follower, NULL);
}

static void on_branches_fetched(const struct subprocess_end *end, void *context)
{
	struct follower *follower = context;

	follower->child = NULL;
	if (end->ok)
		fetch(follower, 1, on_one_fetched);
	else
		finish_badly(follower, end);
}

/* Anyone can open a pull request, so one that fails the fetch must not take the rest with it. */
static void on_all_fetched(const struct subprocess_end *end, void *context)
{
	struct follower *follower = context;

	follower->child = NULL;
	if (end->ok)
		finish(follower, NULL);
	else if (follower->lacking.count > 0 && !remote_was_refused(end->complaints))
		fetch(follower, 0, on_branches_fetched);
	else
		finish_badly(follower, end);
}

static void start_round(struct follower *follower);

static void on_head(const struct subprocess_end *end, void *context)
{
	struct follower *follower = context;
	struct tracker *tracker = follower->tracker;
	scoped(error) err = { 0 };

	follower->child = NULL;
	if (!end->ok) {
		finish_badly(follower, end);
	} else if (remote_parse_head(end->output, &tracker->setup->settings.branch, &err) < 0 ||
		   settings_save(tracker->setup->data_dir, &tracker->setup->settings, &err) < 0) {
		text_set(&tracker->setup->settings.branch, NULL);
		finish(follower, &err);
	} else {
		start_round(follower);
	}
}

static int on_repository_event(sd_event_source *source UNUSED, int fd UNUSED,
			       uint32_t events UNUSED, void *context)
{
	struct follower *follower = context;

	if (remote_watch_changed(follower->watch))
		follower_hurry(follower);
	return 0;
}

/* Tried before each fetch, since the repository may appear late. Polling covers for a failure. */
static void watch_repository(struct follower *follower)
{
	const struct tracker *tracker = follower->tracker;
	scoped(error) ignored = { 0 };

	if (tracker->setup->remote.local && !follower->watch &&
	    remote_watch_new(&tracker->setup->remote, &follower->watch, &ignored) == 0)
		sd_event_add_io(loop_events(tracker->loop), &follower->watching,
				remote_watch_fd(follower->watch), EPOLLIN, on_repository_event,
				follower);
}

static void ask_git(struct follower *follower)
{
	scoped(process) command = { 0 };

	if (follower->tracker->setup->settings.branch) {
		list_each (pull, &follower->pulls)
			if (!pulls_have_head(follower->tracker, pull))
				pull_copy(list_add(&follower->lacking), pull);
		fetch(follower, follower->lacking.count, on_all_fetched);
		return;
	}
	remote_head_command(&follower->tracker->setup->remote, &command);
	run_git(follower, &command, on_head);
}

static void on_retry(void *context)
{
	struct follower *follower = context;

	pulls_release(&follower->lacking);
	ask_git(follower);
}

/* A forge that fails leaves the previews as they are, and does not hold up the main branch. */
static void on_pulls(const json_t *answer, struct error *failure, void *context)
{
	struct follower *follower = context;
	scoped(error) err = { 0 };

	if (!failure && follower->tracker->setup->settings.branch) {
		follower->listed = pulls_from_json(json_object_get(answer, "pulls"),
						   &follower->pulls, &err) == 0;
		failure = follower->listed ? NULL : &err;
	}
	if (failure) {
		error_wrap(failure, "cannot list the pull requests");
		pulls_release(&follower->pulls);
	} else if (json_get_text(answer, "problem")) {
		error_set(&err, FAULT_PASSING, "%s", json_get_text(answer, "problem"));
		failure = &err;
	}
	loop_set_trouble(follower->tracker->loop, TROUBLE_FORGE, failure);
	ask_git(follower);
}

static void start_round(struct follower *follower)
{
	struct tracker *tracker = follower->tracker;

	if (has_forge(tracker->setup->config))
		forge_queue_send(tracker->forge, FORGE_LIST_PULLS, pulls_list_arguments(tracker),
				 on_pulls, follower);
	else
		ask_git(follower);
}

static void on_next(void *context)
{
	struct follower *follower = context;
	bool owed = follower->requested > follower->served || follower->waiting.count > 0;

	if (follower->busy || (!owed && !follower->hurried))
		return;
	follower->busy = true;
	follower->adopts = follower->hurried || follower->requested > follower->served;
	follower->hurried = false;
	follower->serving = follower->requested;
	follower->asked = follower->waiting;
	follower->waiting = (struct questions){ 0 };
	watch_repository(follower);
	start_round(follower);
}

static void on_poll(void *context)
{
	follower_request(context);
}

struct follower *follower_new(struct tracker *tracker)
{
	struct follower *follower = xalloc(sizeof(*follower));

	follower->tracker = tracker;
	alarm_init(&follower->poll, loop_events(tracker->loop), on_poll, follower);
	alarm_init(&follower->next, loop_events(tracker->loop), on_next, follower);
	alarm_init(&follower->retry, loop_events(tracker->loop), on_retry, follower);
	follower_request(follower);
	return follower;
}

void follower_free(struct follower *follower)
{
	const struct error stopping = { .text = "the reconciler is stopping" };

	subprocess_free(follower->child);
	answer(follower, &follower->asked, &stopping);
	answer(follower, &follower->waiting, &stopping);
	sd_event_source_disable_unref(follower->watching);
	if (follower->watch)
		remote_watch_free(follower->watch);
	alarm_release(&follower->poll);
	alarm_release(&follower->next);
	alarm_release(&follower->retry);
	pulls_release(&follower->pulls);
	pulls_release(&follower->lacking);
	error_release(&follower->lack);
	free(follower);
}
