#include "notify/incidents.h"

#include "base/text.h"
#include "forge/markdown.h"

enum {
	MESSAGE_MAX = 1000,
	/* A crash loop looks well for a moment after each repair. */
	FAILED_WELL_MIN_S = 10,
	/* A trouble that comes back later than this after its recovery is a new one. */
	REMEMBERED_S = 3600,
};

/* How long something must stay well before `recovered`, by the number of earlier recoveries. */
static const int64_t well_for_s[] = { 0, 30, 5 * 60, 30 * 60, 3600 };

#define AT(member) offsetof(struct incident, member)

static const struct codec_field fields[] = {
	{ "stack", &codec_text, AT(stack) },
	{ "service", &codec_text, AT(service) },
	{ "event", &codec_event, AT(event), CODEC_REQUIRED },
	{ "of_upkeep", &codec_bool, AT(of_upkeep) },
	{ "release", &codec_text, AT(release) },
	{ "recoveries", &codec_unsigned, AT(recoveries) },
	{ "recovered_at", &codec_moment, AT(recovered_at) },
	{ "failed_runs", &codec_int64, AT(failed_runs) },
	{ 0 },
};

static const struct codec codec_incident = { CODEC_STRUCT(incident, fields) };
const struct codec codec_incidents = { CODEC_LIST(&codec_incident) };

static bool is_about(const struct incident *incident, const struct condition *condition)
{
	return incident->event == condition->event && incident->of_upkeep == condition->of_upkeep &&
	       text_equal(incident->service, condition->service);
}

static const char *commit_of(const struct observation *seen, const struct condition *condition)
{
	if (condition->service || condition->of_upkeep)
		return seen->running_commit;
	if (condition->verdict == VERDICT_WELL)
		return seen->outdated ? seen->running_commit : seen->latest_commit;
	return condition->event == EVENT_FAILED ? seen->release_commit : seen->latest_commit;
}

static void tell(const struct observation *seen, const struct condition *condition,
		 struct notifications *news)
{
	*list_add(news) = (struct notification){
		.event = condition->verdict == VERDICT_WELL ? EVENT_RECOVERED : condition->event,
		.stack = text_copy(seen->stack),
		.service = text_copy(condition->service ? condition->service : condition->culprit),
		.message = markdown_shorten(condition->message, MESSAGE_MAX),
		.commit = text_copy(commit_of(seen, condition)),
		.time = seen->now,
	};
}

static const char *release_of(const struct observation *seen, bool of_upkeep)
{
	return of_upkeep ? seen->running_release : seen->release;
}

static bool has_other_release(const struct incident *incident, const struct observation *seen)
{
	const char *release = release_of(seen, incident->of_upkeep);

	return release && !text_equal(release, incident->release);
}

/* It has recovered so lately that the same trouble again would be flapping. */
static bool may_flap(const struct incident *incident, const struct observation *seen)
{
	return incident->recovered_at && !has_other_release(incident, seen) &&
	       seen->now - incident->recovered_at < REMEMBERED_S;
}

static struct incident *add(struct incidents *incidents, const char *stack,
			    const struct condition *condition)
{
	struct incident *incident = list_add(incidents);

	*incident = (struct incident){ text_copy(stack), text_copy(condition->service),
				       condition->event, condition->of_upkeep };
	return incident;
}

static struct incident *find(const struct incidents *incidents, const char *stack,
			     const struct condition *condition)
{
	list_each (incident, incidents)
		if (is_about(incident, condition) && text_equal(incident->stack, stack))
			return incident;
	return NULL;
}

/* A note_*() that returns a bool says whether it has changed the incident. */
static bool note_trouble(struct incidents *incidents, const struct observation *seen,
			 const struct condition *condition, struct notifications *news)
{
	struct incident *incident = find(incidents, seen->stack, condition);
	bool is_failure = condition->event == EVENT_FAILED;

	if (is_failure && !release_of(seen, condition->of_upkeep))
		return false;
	if (!incident)
		incident = add(incidents, seen->stack, condition);
	else if (!incident->recovered_at && !(is_failure && has_other_release(incident, seen)))
		return false;
	incident->recoveries = may_flap(incident, seen) ? incident->recoveries + 1 : 0;
	incident->recovered_at = 0;
	text_set(&incident->release, release_of(seen, condition->of_upkeep));
	tell(seen, condition, news);
	return true;
}

static void note_missed_run(struct incidents *incidents, const struct observation *seen,
			    const struct condition *condition, struct notifications *news)
{
	owned(char) message = text_format("a run of '%s' failed before its latest one",
					  condition->service);
	struct condition missed = *condition;

	missed.verdict = VERDICT_TROUBLE;
	missed.message = message;
	note_trouble(incidents, seen, &missed, news);
}

/* Only the count shows a failed run that a good one has followed between two looks. */
static bool note_failed_runs(struct incidents *incidents, const struct observation *seen,
			     const struct condition *condition, struct notifications *news)
{
	struct incident *incident = find(incidents, seen->stack, condition);

	if (!incident && !seen->stale) {
		incident = add(incidents, seen->stack, condition);
		incident->recovered_at = seen->now;
		incident->failed_runs = condition->failed_runs;
		return true;
	}
	if (!incident || condition->verdict == VERDICT_OPEN ||
	    incident->failed_runs == condition->failed_runs)
		return false;

	bool has_grown = condition->failed_runs > incident->failed_runs;

	incident->failed_runs = condition->failed_runs;
	incident->well_since = 0;
	if (has_grown && condition->verdict == VERDICT_WELL)
		note_missed_run(incidents, seen, condition, news);
	return true;
}

/* What a person has done about a trouble is told at once. Only what recovers by itself can flap. */
static int64_t time_to_stay_well_s(const struct incident *incident, const struct observation *seen)
{
	int64_t wait_s = well_for_s[MIN(incident->recoveries, ARRAY_SIZE(well_for_s) - 1)];

	if (incident->event == EVENT_HELD || has_other_release(incident, seen))
		return 0;
	return incident->event == EVENT_FAILED ? MAX(wait_s, FAILED_WELL_MIN_S) : wait_s;
}

static bool only_seems_well(const struct incident *incident, const struct observation *seen)
{
	/* An invalid spec suspends a removal, and so hides that it is held. */
	if (incident->event == EVENT_HELD)
		return !seen->declared;
	/* The status forgets a failed update as soon as Git asks for the next one. */
	return incident->event == EVENT_FAILED && !incident->of_upkeep && seen->outdated &&
	       has_other_release(incident, seen);
}

static bool note_recovery(struct incident *incident, const struct observation *seen,
			  const struct condition *condition, struct notifications *news)
{
	if (!condition || condition->verdict != VERDICT_WELL || only_seems_well(incident, seen)) {
		incident->well_since = 0;
		return false;
	}
	if (incident->recovered_at || seen->stale)
		return false;
	if (!incident->well_since || incident->well_since > seen->now)
		incident->well_since = seen->now;
	if (seen->now - incident->well_since < time_to_stay_well_s(incident, seen))
		return false;
	incident->recovered_at = seen->now;
	incident->well_since = 0;
	tell(seen, condition, news);
	return true;
}

static const struct condition *condition_of(const struct incident *incident,
					    const struct conditions *conditions)
{
	list_each (condition, conditions)
		if (is_about(incident, condition))
			return condition;
	return NULL;
}

static bool is_over(const struct incident *incident, const struct observation *seen)
{
	if (!text_equal(incident->stack, seen->stack))
		return false;
	if (seen->conditions->complete && !condition_of(incident, seen->conditions))
		return true;
	return incident->event != EVENT_RUN_FAILED && incident->recovered_at &&
	       !may_flap(incident, seen);
}

static bool forget_what_is_over(struct incidents *incidents, const struct observation *seen)
{
	size_t before = incidents->count, kept = 0;

	list_each (incident, incidents)
		if (is_over(incident, seen))
			codec_release(&codec_incident, incident);
		else
			incidents->items[kept++] = *incident;
	incidents->count = kept;
	return kept < before;
}

bool incidents_update(struct incidents *incidents, const struct observation *seen,
		      struct notifications *news)
{
	bool changed = forget_what_is_over(incidents, seen);

	list_each (condition, seen->conditions) {
		if (condition->verdict == VERDICT_TROUBLE)
			changed |= note_trouble(incidents, seen, condition, news);
		if (condition->event == EVENT_RUN_FAILED)
			changed |= note_failed_runs(incidents, seen, condition, news);
	}
	list_each (incident, incidents)
		if (text_equal(incident->stack, seen->stack))
			changed |= note_recovery(incident, seen,
						 condition_of(incident, seen->conditions), news);
	return changed;
}

void incidents_release(struct incidents *incidents)
{
	codec_release_list(&codec_incidents, incidents);
}
