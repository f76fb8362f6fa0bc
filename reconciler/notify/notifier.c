#include "notify/notifier.h"

#include "base/digest.h"
#include "base/text.h"
#include "model/layout.h"
#include "model/release_head.h"
#include "notify/incidents.h"
#include "notify/outbox.h"
#include "notify/pushes.h"

enum {
	STORED_VERSION = 1,
	STACKS_PER_TURN = 32,
	/* The least time between two rounds grows with their length, which bounds their share. */
	REST_PER_STACK_MS = 3,
	/* Time alone can end a crash loop or the wait before `recovered`, with no pass. */
	RECHECK_MS = 2000,
};

/* One file holds both, so that a crash cannot leave an incident without its notification. */
struct stored {
	struct incidents incidents;
	struct notifications queue;
};

static const struct codec_field stored_fields[] = {
	{ "incidents", &codec_incidents, offsetof(struct stored, incidents) },
	{ "queue", &codec_notifications, offsetof(struct stored, queue) },
	{ 0 },
};

static const struct codec codec_stored = { CODEC_STRUCT(stored, stored_fields),
					   .version = STORED_VERSION };

struct notifier {
	const struct status_sources *sources;
	struct stored stored;
	struct state_file file;
	struct outbox *outbox;
	struct pushes pushes;

	struct alarm turn;
	bool passed;	  /* there has been a pass since the last round began */
	struct map round; /* its keys are the stacks of the round under way; else it is empty */
	size_t position;
	int64_t rests_until_ms;
	struct notifications news; /* of this turn */
	bool changed;		   /* likewise */
};

static void take_note(struct notifier *notifier, const struct observation *seen)
{
	notifier->changed |= incidents_update(&notifier->stored.incidents, seen, &notifier->news);
}

/* Lines are left out, so that an edit which only moves a mistake is no news. */
static char *digest_problems(const struct problems *problems)
{
	scoped(buffer) all = { 0 };

	list_each (problem, problems)
		buffer_printf(&all, "%s\n%s\n", problem->file, problem->message);
	return digest_text(buffer_text(&all));
}

static void look_at_specs(struct notifier *notifier)
{
	const struct desired *main = tracker_main(notifier->sources->tracker);

	if (!main)
		return;

	owned(char) digest = digest_problems(&main->problems);
	scoped(conditions) conditions = { 0 };

	conditions_of_specs(&main->problems, &conditions);
	take_note(notifier, &(struct observation){ .conditions = &conditions,
						   .now = clock_now(),
						   .release = digest,
						   .release_commit = main->revision,
						   .latest_commit = main->revision });
}

/* A failed update is about its own release, also once the record is back on the one before. */
static void identify_release(const struct pushes *pushes, const struct record *record,
			     const struct release *wanted, struct observation *seen,
			     struct background *background)
{
	bool has_run = record && record->state != RECORD_WAITING;
	const struct release *release = has_run ? record->release : wanted;
	const struct failed_update *update = has_run ? &record->failed_update : NULL;

	if (!release)
		return;
	seen->release = seen->running_release = release->digest;
	seen->release_commit = seen->running_commit = pushes_commit_of(pushes, release);
	seen->outdated = wanted && !release_equal(wanted, release);
	if (!update || !update->digest || !record_is_proven(record))
		return;
	/* While Git does not tell, the status may show an update that was taken back long ago. */
	if (!wanted) {
		seen->release = NULL;
	} else if (text_equal(wanted->digest, update->digest)) {
		seen->release = update->digest;
		seen->release_commit = pushes_commit_of(pushes, wanted);
		background->update_failed = true;
		if (!text_equal(release_head(wanted), update->revision))
			background->untried_commit = release_head(wanted);
	}
}

static void look_at_stack(struct notifier *notifier, const char *name)
{
	const struct situation situation = scheduler_situation(notifier->sources->scheduler);
	struct release *wanted = situation_wanted(&situation, name);
	const struct desired *desired = situation.desired;
	owned(json) status = status_stack(notifier->sources, name);
	scoped(conditions) conditions = { 0 };
	struct observation seen = {
		.stack = name,
		.conditions = &conditions,
		.now = situation.now,
		.latest_commit = desired ? desired->revision : NULL,
		.declared = wanted,
		.stale = !situation.observed || !observed_is_current(situation.observed, name),
	};
	struct background background = { map_get(situation.records, name), .stale = seen.stale };

	/* A stack without a record may still be declared. */
	if (!status && !desired)
		return;
	pushes_note(&notifier->pushes, name, background.record, wanted);
	if (wanted)
		seen.latest_commit = pushes_commit_of(&notifier->pushes, wanted);
	identify_release(&notifier->pushes, background.record, wanted, &seen, &background);
	conditions_of_stack(status, &background, &conditions);
	take_note(notifier, &seen);
}

static void begin_round(struct notifier *notifier)
{
	const struct situation situation = scheduler_situation(notifier->sources->scheduler);
	struct map *round = &notifier->round;

	if (notifier->passed) {
		list_each (entry, situation.records)
			if (!record_is_removed(entry->value))
				map_put(round, entry->key, NULL);
		if (situation.desired)
			list_each (entry, &situation.desired->releases)
				map_put(round, entry->key, NULL);
		look_at_specs(notifier);
	}
	list_each (incident, &notifier->stored.incidents)
		if (incident->stack && (notifier->passed || !incident->recovered_at))
			map_put(round, incident->stack, NULL);
	notifier->passed = false;
	notifier->position = 0;
}

static bool awaits_recovery(const struct notifier *notifier)
{
	list_each (incident, &notifier->stored.incidents)
		if (incident->stack && !incident->recovered_at)
			return true;
	return false;
}

static void end_round(struct notifier *notifier)
{
	int64_t rest_ms = (int64_t)notifier->round.count * REST_PER_STACK_MS;

	map_release(&notifier->round);
	notifier->rests_until_ms = clock_monotonic_ms() + rest_ms;
	if (notifier->passed)
		alarm_set(&notifier->turn, rest_ms);
	else if (awaits_recovery(notifier))
		alarm_set(&notifier->turn, MAX(rest_ms, RECHECK_MS));
}

static void on_turn(void *context)
{
	struct notifier *notifier = context;

	if (notifier->round.count == 0)
		begin_round(notifier);

	size_t end = MIN(notifier->position + STACKS_PER_TURN, notifier->round.count);

	while (notifier->position < end)
		look_at_stack(notifier, notifier->round.items[notifier->position++].key);
	if (notifier->news.count > 0)
		outbox_add(notifier->outbox, &notifier->news);
	if (notifier->changed)
		state_file_save(&notifier->file, 0);
	notifier->changed = false;
	/* Not 0, which could come before the events that are waiting. */
	if (end < notifier->round.count)
		alarm_set(&notifier->turn, 1);
	else
		end_round(notifier);
}

void notifier_pass(struct notifier *notifier)
{
	const struct status_sources *sources = notifier->sources;

	if (sources->setup->config->notify.count == 0 || notifier->passed ||
	    tracker_awaits_first_fetch(sources->tracker))
		return;
	notifier->passed = true;
	if (notifier->round.count == 0)
		alarm_set(&notifier->turn, clock_left_ms(notifier->rests_until_ms));
}

struct notifier *notifier_new(struct loop *loop, const struct status_sources *sources)
{
	const struct setup *setup = sources->setup;
	struct notifier *notifier = xalloc(sizeof(*notifier));
	struct stored *stored = &notifier->stored;

	notifier->sources = sources;
	alarm_init(&notifier->turn, loop_events(loop), on_turn, notifier);
	state_file_open(&notifier->file, loop_events(loop),
			layout_path(setup->data_dir, LAYOUT_NOTIFICATIONS), &codec_stored, stored);
	notifier->outbox = outbox_new(loop, setup, &stored->queue, &notifier->file);
	/* Nothing is watched without targets, so these would be out of date when there are some. */
	if (setup->config->notify.count == 0 && stored->incidents.count > 0) {
		incidents_release(&stored->incidents);
		state_file_save(&notifier->file, 0);
	}
	return notifier;
}

void notifier_free(struct notifier *notifier)
{
	outbox_free(notifier->outbox);
	pushes_release(&notifier->pushes);
	state_file_release(&notifier->file);
	codec_release(&codec_stored, &notifier->stored);
	notifications_release(&notifier->news);
	map_release(&notifier->round);
	alarm_release(&notifier->turn);
	free(notifier);
}
