/* The last step of a run that has been signed off: onto the main branch, or to a person. */
#include <string.h>

#include "base/failpoint.h"
#include "base/text.h"
#include "forge/markdown.h"
#include "forge/queue.h"
#include "workflow/driver_private.h"
#include "workflow/landing.h"

enum { TITLE_MAX = 72 };

static void landed(struct driver *driver, bool keeps_head)
{
	owned(char) reason =
		text_format(keeps_head ? "%.7s is on %s" : "the changes of %.7s are on %s",
			    run_head(driver->run), driver->daemon->setup->settings.branch);

	failpoint("run.landed");
	driver_end(driver, RESULT_OK, reason);
	driver_finish(driver, NULL);
	driver_conclude(driver, RUN_MERGED, reason);
	tracker_fetch(driver->daemon->tracker);
}

static void hand_over(struct driver *driver)
{
	driver_finish(driver, NULL);
	driver_conclude(driver, RUN_REVIEW, driver->handover);
	/* Without a webhook, its preview would wait for the next poll. */
	if (driver->run->pull)
		tracker_fetch(driver->daemon->tracker);
}

static void on_main_pushed(const struct subprocess_end *how, void *context)
{
	struct driver *driver = context;

	if (driver_has_pushed(driver, how, driver->daemon->setup->settings.branch))
		landed(driver, true);
}

static char *title_of(const struct run *run)
{
	owned(char) line = text_format("%s: %.*s", run->name, (int)strcspn(run->task, "\r\n"),
				       run->task);

	return markdown_shorten(line, TITLE_MAX);
}

static int land_by_push(struct driver *driver, enum landing landing, struct error *err)
{
	const struct daemon *daemon = driver->daemon;
	const struct run *run = driver->run;
	owned(char) title = title_of(run);
	owned(char) message = text_format("Merge %s\n\n%s\n\n" TRAILER_RUN ": %s\n", driver->branch,
					  title, run->id);
	const struct commit_draft draft = { .parent = tracker_main(daemon->tracker)->revision,
					    .merged = run_head(run),
					    .time = clock_now(),
					    .message = message };
	owned(char) merge = NULL;

	if (landing == LANDING_MERGE &&
	    trail_sign_commit(ledger_trail(daemon->ledger), draft, &merge, err) < 0)
		return -1;
	return driver_push(driver, merge ? merge : run_head(run), daemon->setup->settings.branch,
			   on_main_pushed, err);
}

static void on_offered(const json_t *answer, struct error *failure, void *context)
{
	struct driver *driver = context;
	scoped(error) refusal = { 0 };

	if (!failure)
		driver->run->pull = (unsigned)json_get_number(answer, "number");
	if (json_get_text(answer, "refusal"))
		error_set(&refusal, json_get_flag(answer, "final") ? FAULT_DENIED : FAULT_PASSING,
			  "%s", json_get_text(answer, "refusal"));
	refusal.hint = text_copy(json_get_text(answer, "hint"));
	if (failure || refusal.text)
		driver_finish(driver, failure ? failure : &refusal);
	else if (driver->handover)
		hand_over(driver);
	else
		landed(driver, json_get_flag(answer, "keeps_head"));
}

static void offer(struct driver *driver)
{
	const struct run *run = driver->run;
	owned(char) title = title_of(run);
	owned(char) names = strings_join(&run->workflow->signoff, ", ");
	owned(char) task = markdown_code(run->task);
	owned(char) handover = driver->handover ? markdown_code(driver->handover) : NULL;
	scoped(buffer) body = { 0 };

	buffer_printf(&body,
		      "Run %s. Commit %s passed `verify`, and was approved by %s.\n\nTask: %s",
		      run->id, run_head(run), names, task);
	if (handover)
		buffer_printf(&body, "\n\nIt is left for a person: %s", handover);
	forge_queue_send(driver->daemon->forge, FORGE_OPEN_PULL,
			 json_pack("{ss ss so so so}", "from", driver->branch, "branch",
				   driver->daemon->setup->settings.branch, "title",
				   json_text(title), "body", json_text(buffer_text(&body)), "merge",
				   json_text(driver->handover ? NULL : run_head(run))),
			 on_offered, driver);
}

/* With the main branch just fetched. */
static int start_landing(struct driver *driver, const char *handover, struct error *err)
{
	const struct daemon *daemon = driver->daemon;
	const struct error *unfetched = loop_trouble(daemon->loop, TROUBLE_FETCH);
	bool has_forge = daemon->setup->config->forge.kind != FORGE_NONE;
	enum landing landing = LANDING_MERGE;

	if (unfetched)
		return error_set(err, FAULT_PASSING, "%s", unfetched->text);
	text_set(&driver->handover, handover);
	if (landing_judge(ledger_repo(daemon->ledger), driver->run,
			  tracker_main(daemon->tracker)->revision, &landing, err) < 0) {
		if (err->kind != FAULT_INPUT)
			return -1;
		if (!driver->handover)
			text_set(&driver->handover, err->text);
	}
	text_move(&driver->activity, text_format("landing %.7s", run_head(driver->run)));
	if (landing == LANDING_DONE || landing == LANDING_COPIED) {
		driver_tell(driver, ACTION_MERGE, RESULT_OK, "the main branch has it already");
		landed(driver, landing == LANDING_DONE);
		return 0;
	}
	if (driver->unpushed) {
		text_set(&driver->handover, driver->unpushed);
		hand_over(driver);
		return 0;
	}
	if (!driver->handover && driver_begin(driver, ACTION_MERGE, err) < 0)
		return -1;
	if (has_forge)
		offer(driver);
	else if (driver->handover)
		hand_over(driver);
	else
		return land_by_push(driver, landing, err);
	return 0;
}

int driver_land(struct driver *driver, const char *handover, struct error *err)
{
	struct tracker *tracker = driver->daemon->tracker;

	if (!driver->fetch)
		driver->fetch = tracker_fetch(tracker);
	driver->busy = tracker_has_fetched(tracker, driver->fetch);
	return driver->busy ? start_landing(driver, handover, err) : 0;
}
