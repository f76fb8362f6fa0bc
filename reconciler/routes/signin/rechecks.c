#include "routes/signin/rechecks.h"

#include "base/clock.h"
#include "base/failpoint.h"
#include "base/log.h"
#include "base/text.h"
#include "forge/queue.h"
#include "loop/alarm.h"

enum {
	/* A host with webhooks may have a long `interval`, but none tells of lost access. */
	INTERVAL_MAX_S = 120,
	/* GitHub is asked once for each person, so rounds slow down to spare its rate limit. */
	PEOPLE_PER_INTERVAL = 8,
	PEOPLE_PER_REQUEST = 50, /* so that a request ends within its deadline */
	TRUSTED_ROUNDS = 6,
	/* After a failure, calls neither wait for the forge nor have it asked for this long. */
	RETRY_MS = 2000,
};

struct waiter {
	char *session_id;
	struct reply reply;
};

struct waiters_for_forge {
	struct waiter *items;
	size_t count;
};

struct rechecks {
	struct loop *loop;
	struct setup *setup;
	struct session_store *store;
	struct forge_queue *queue; /* its own, so that previews and sign-ins cannot delay it */
	struct alarm next;
	struct waiters_for_forge waiters;

	int64_t period_ms; /* between two rounds */
	int64_t trusted_rounds;
	int64_t next_round_ms;
	int64_t asked_ms; /* when the last request was sent */
	bool is_asking, is_scheduled;
	char *failure; /* of the last request; or NULL */
	int64_t failed_ms;
};

enum person_role role_of_access(enum repo_access access)
{
	static const enum person_role roles[] = { [REPO_ACCESS_NONE] = PERSON_NONE,
						  [REPO_ACCESS_READ] = PERSON_VIEWER,
						  [REPO_ACCESS_WRITE] = PERSON_DEVELOPER };

	return roles[access];
}

static int64_t period_for(const struct config *config, size_t people)
{
	int64_t intervals = people > 0 ? ((int64_t)people - 1) / PEOPLE_PER_INTERVAL + 1 : 1;

	return MIN(config->interval_s, INTERVAL_MAX_S) * 1000 * intervals;
}

static bool is_recent(const struct rechecks *rechecks, int64_t then_ms)
{
	return then_ms &&
	       clock_monotonic_ms() - then_ms < rechecks->trusted_rounds * rechecks->period_ms;
}

static bool is_trusted(const struct rechecks *rechecks, const struct session *session)
{
	return !session->login || is_recent(rechecks, session->confirmed_ms);
}

static bool has_just_failed(const struct rechecks *rechecks)
{
	return rechecks->failure && clock_monotonic_ms() - rechecks->failed_ms < RETRY_MS;
}

static void schedule(struct rechecks *rechecks, int64_t delay_ms)
{
	rechecks->is_scheduled = true;
	alarm_set(&rechecks->next, delay_ms);
}

static void make_due(struct rechecks *rechecks, struct session *session)
{
	session->is_due = true;
	if (!rechecks->is_asking)
		schedule(rechecks, 0);
}

static bool is_of(const struct session *session, const struct forge_person *person)
{
	return session->user_id == person->id && text_equal(session->login, person->login);
}

static const struct forge_person *find_person(const struct forge_people *people,
					      const struct session *session)
{
	list_each (person, people)
		if (is_of(session, person))
			return person;
	return NULL;
}

/* Returns whether it has ended the session. */
static bool apply_to_session(struct session *session, enum repo_access access, int64_t asked_ms)
{
	/* A sign-in since the request was sent knows better. */
	if (!session_is_live(session) || session->confirmed_ms > asked_ms)
		return false;
	if (access == REPO_ACCESS_NONE) {
		session->ended = text_format(
			"'%s' has lost access to the repository, or has another login now",
			session->login);
		log_info("a session has ended: %s", session->ended);
		return true;
	}
	session->role = role_of_access(access);
	session->confirmed_ms = clock_monotonic_ms();
	return false;
}

static void apply(struct rechecks *rechecks, const json_t *result)
{
	scoped(forge_people) people = { 0 };
	scoped(error) err = { 0 };
	bool has_ended = false;

	forge_people_from_json(json_object_get(result, "people"), &people);
	list_each (session, &rechecks->store->sessions) {
		const struct forge_person *person = find_person(&people, session);

		if (person && apply_to_session(session, person->access, rechecks->asked_ms))
			has_ended = true;
	}
	if (has_ended && session_store_save_ends(rechecks->store, &err) < 0)
		log_error(&err);
}

static void note_failure(struct rechecks *rechecks, struct error *failure)
{
	if (failure && !text_equal(failure->text, rechecks->failure))
		log_warning("cannot ask the forge who has access: %s%s%s", failure->text,
			    failure->hint ? "; " : "", failure->hint ? failure->hint : "");
	text_set(&rechecks->failure, failure ? failure->text : NULL);
	rechecks->failed_ms = clock_monotonic_ms();
}

/* Whoever began to wait during the request, and was not in it, waits for the next. */
static void answer_waiters(struct rechecks *rechecks)
{
	struct waiters_for_forge waiters = rechecks->waiters;

	rechecks->waiters = (struct waiters_for_forge){ 0 };
	list_each (waiter, &waiters) {
		rechecks_await(rechecks, session_store_by_id(rechecks->store, waiter->session_id),
			       waiter->reply);
		free(waiter->session_id);
	}
	free(waiters.items);
}

static bool has_due(const struct rechecks *rechecks)
{
	list_each (session, &rechecks->store->sessions)
		if (session->is_due)
			return true;
	return false;
}

static void go_on(struct rechecks *rechecks)
{
	schedule(rechecks, has_due(rechecks) ? 0 : clock_left_ms(rechecks->next_round_ms));
	answer_waiters(rechecks);
	loop_wake(rechecks->loop);
}

static void on_answer(const json_t *result, struct error *failure, void *context)
{
	struct rechecks *rechecks = context;

	rechecks->is_asking = false;
	note_failure(rechecks, failure);
	if (result)
		apply(rechecks, result);
	go_on(rechecks);
}

static void add_person(struct forge_people *people, const struct session *session)
{
	if (!find_person(people, session))
		*list_add(people) = (struct forge_person){ session->user_id,
							   text_copy(session->login) };
}

/* Makes every session that is in use due. Returns whether there is any. */
static bool begin_round(struct rechecks *rechecks)
{
	scoped(forge_people) people = { 0 };

	list_each (session, &rechecks->store->sessions) {
		if (!session_is_live(session) || !is_recent(rechecks, session->used_ms))
			continue;
		session->is_due = true;
		add_person(&people, session);
	}
	rechecks->period_ms = period_for(rechecks->setup->config, people.count);
	rechecks->next_round_ms = clock_monotonic_ms() + rechecks->period_ms;
	return people.count > 0;
}

static void take_due(struct rechecks *rechecks, struct forge_people *people)
{
	list_each (session, &rechecks->store->sessions) {
		if (!session->is_due || people->count == PEOPLE_PER_REQUEST)
			continue;
		session->is_due = false;
		if (session_is_live(session))
			add_person(people, session);
	}
}

static void ask(void *context)
{
	struct rechecks *rechecks = context;
	scoped(forge_people) people = { 0 };

	rechecks->is_scheduled = false;
	/* A round begins only once the last has been worked off, or some would never be reached. */
	if (!has_due(rechecks) && !begin_round(rechecks)) {
		answer_waiters(rechecks);
		return;
	}
	take_due(rechecks, &people);
	if (people.count == 0) {
		go_on(rechecks);
		return;
	}
	rechecks->is_asking = true;
	rechecks->asked_ms = clock_monotonic_ms();
	forge_queue_send(rechecks->queue, FORGE_FIND_ACCESS,
			 json_pack("{so}", "people", forge_people_to_json(&people)), on_answer,
			 rechecks);
}

bool rechecks_use(struct rechecks *rechecks, struct session *session)
{
	if (!session->login)
		return true;
	session->used_ms = clock_monotonic_ms();
	if (!is_trusted(rechecks, session)) {
		if (!has_just_failed(rechecks))
			make_due(rechecks, session);
		return false;
	}
	if (!rechecks->is_asking && !rechecks->is_scheduled)
		schedule(rechecks, clock_left_ms(session->confirmed_ms + rechecks->period_ms));
	return true;
}

void rechecks_await(struct rechecks *rechecks, struct session *session, struct reply reply)
{
	if (!session || !session_is_live(session) || rechecks_use(rechecks, session) ||
	    has_just_failed(rechecks))
		reply_result(&reply, json_object());
	else
		*list_add(&rechecks->waiters) = (struct waiter){ text_copy(session->id), reply };
}

void rechecks_hurry(struct rechecks *rechecks)
{
	list_each (session, &rechecks->store->sessions)
		if (is_recent(rechecks, MAX(session->confirmed_ms, session->used_ms)))
			make_due(rechecks, session);
}

struct rechecks *rechecks_new(struct loop *loop, struct setup *setup, struct session_store *store)
{
	struct rechecks *rechecks = xalloc(sizeof(*rechecks));

	*rechecks = (struct rechecks){ loop, setup, store };
	rechecks->queue = forge_queue_new_for_repo(loop_events(loop), &setup->config->forge,
						   &setup->remote, true);
	rechecks->period_ms = period_for(setup->config, 0);
	rechecks->trusted_rounds = failpoint_number("signin.trusted-rounds", TRUSTED_ROUNDS);
	alarm_init(&rechecks->next, loop_events(loop), ask, rechecks);
	return rechecks;
}

void rechecks_free(struct rechecks *rechecks)
{
	list_each (waiter, &rechecks->waiters) {
		reply_stopping(&waiter->reply);
		free(waiter->session_id);
	}
	free(rechecks->waiters.items);
	forge_queue_free(rechecks->queue);
	alarm_release(&rechecks->next);
	free(rechecks->failure);
	free(rechecks);
}
