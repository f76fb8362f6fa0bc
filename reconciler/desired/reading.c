#include "desired/reading.h"

#include "base/digest.h"
#include "base/text.h"
#include "desired/forecast.h"
#include "desired/holds.h"
#include "source/source.h"

enum { PROBLEMS_RECORDED = 5 };

static void list_incumbents(const struct tracker *tracker, struct pairs *incumbents)
{
	list_each (entry, ledger_records(tracker->ledger))
		pairs_set(incumbents, entry->key, ((struct record *)entry->value)->release->file);
	/* Moving a spec changes no record, so the last reading knows better. */
	if (tracker->main)
		list_each (entry, &tracker->main->releases)
			pairs_set(incumbents, entry->key, ((struct release *)entry->value)->file);
}

static int read_commit(const struct tracker *tracker, const char *commit, struct desired **out,
		       struct error *err)
{
	scoped(pairs) incumbents = { 0 };
	const struct source_query query = {
		.commit = commit,
		.directory = tracker->setup->config->path,
		.incumbents = &incumbents,
		.limits = &tracker->setup->config->limits,
		.cache = tracker->cache,
		.records = ledger_records(tracker->ledger),
	};

	list_incumbents(tracker, &incumbents);
	return source_read_commit(ledger_repo(tracker->ledger), &query, out, err);
}

static int resolve_branch(const struct tracker *tracker, const char *branch, char **commit,
			  struct error *err)
{
	owned(char) name = text_format(REMOTE_REFS "%s", branch);

	return repo_resolve(ledger_repo(tracker->ledger), name, commit, err);
}

static void record_problems(const struct tracker *tracker)
{
	const struct desired *desired = tracker->main;
	scoped(strings) lines = { 0 };

	if (desired->problems.count == 0) {
		ledger_forget(tracker->ledger, "problems");
		return;
	}
	list_each (problem, &desired->problems)
		if (lines.count < PROBLEMS_RECORDED)
			strings_addf(&lines, "%s:%u:%u: %s", problem->file, problem->line,
				     problem->column, problem->message);
	if (desired->problems.count > lines.count)
		strings_addf(&lines, "and %zu more", desired->problems.count - lines.count);

	owned(action) action = action_new(ACTION_REJECT, NULL, desired->actor, desired->revision);

	action->why = strings_join(&lines, "; ");

	owned(char) mark = digest_text(action->why);

	ledger_note(tracker->ledger, "problems", mark, action, RESULT_FAILED);
}

int reading_adopt(struct tracker *tracker, struct error *err)
{
	owned(desired) desired = NULL;
	owned(char) commit = NULL;

	if (resolve_branch(tracker, tracker->setup->settings.branch, &commit, err) < 0)
		return -1;
	if (tracker->main && text_equal(tracker->main->revision, commit))
		return 0;
	if (read_commit(tracker, commit, &desired, err) < 0 ||
	    holds_check_succession(tracker, desired, err) < 0)
		return error_wrap(err, "cannot read commit %.7s", commit);
	desired_free(tracker->main);
	tracker->main = take(desired);
	record_problems(tracker);
	return 0;
}

int reading_resolve(const struct tracker *tracker, const char *revision, char **commit,
		    struct error *err)
{
	if (!revision || text_equal(revision, "HEAD"))
		revision = tracker->setup->settings.branch;
	if (resolve_branch(tracker, revision, commit, err) == 0 ||
	    repo_resolve(ledger_repo(tracker->ledger), revision, commit, err) == 0)
		return 0;
	error_set(err, FAULT_MISSING, "%s has no branch or commit '%s'",
		  tracker->setup->remote.shown_url, revision);
	return error_hint(err, "push it first, or use 'paddock plan --from REV' in a checkout");
}

int reading_explain(const struct tracker *tracker, const char *commit, const struct pulls *listed,
		    forecast_done *done, void *context, struct error *err)
{
	owned(desired) main = NULL;

	if (read_commit(tracker, commit, &main, err) < 0)
		return -1;
	return forecast_make(tracker, main, listed, done, context, err);
}
