#include "desired/forecast.h"

#include "base/text.h"
#include "desired/holds.h"
#include "desired/pulls.h"
#include "desired/reviews.h"
#include "plan/explain.h"
#include "scheduler/scheduler.h"

static int add_unless_merged(const struct daemon *daemon, const struct desired *main,
			     const struct pull *pull, struct pulls *open, struct error *err)
{
	bool is_current = daemon->main && text_equal(main->revision, daemon->main->revision);
	bool merged = false;

	if (!is_current && pulls_have_head(daemon, pull) &&
	    repo_is_ancestor(ledger_repo(daemon->ledger), pull->head, main->revision, &merged,
			     err) < 0)
		return -1;
	if (!merged)
		pull_copy(list_add(open), pull);
	return 0;
}

/* The forge's pull requests, without those that the commit would merge. */
static int list_unmerged(const struct daemon *daemon, const struct desired *main,
			 const struct pulls *listed, struct pulls *open, struct error *err)
{
	if (listed) {
		list_each (pull, listed)
			if (add_unless_merged(daemon, main, pull, open, err) < 0)
				return -1;
		return 0;
	}
	list_each (entry, reviews_all(daemon->reviews))
		if (add_unless_merged(daemon, main, &((const struct review *)entry->value)->pull,
				      open, err) < 0)
			return -1;
	return 0;
}

static int foresee_desired(const struct daemon *daemon, const struct desired *main,
			   const struct pulls *listed, struct desired **out, struct error *err)
{
	bool has_forge = daemon->setup->config->forge.kind != FORGE_NONE;
	bool known = !has_forge || listed || (daemon->desired && daemon->desired->knows_pulls);
	scoped(pulls) open = { 0 };
	struct daemon supposed = *daemon;

	/* Which preview/ branches are open depends on what the main branch has merged. */
	supposed.main = (struct desired *)main;
	if ((has_forge ? list_unmerged(daemon, main, listed, &open, err) :
			 pulls_from_branches(&supposed, &open, err)) < 0)
		return -1;
	*out = reviews_foresee(daemon->reviews, main, known ? &open : NULL);
	return 0;
}

/* Copies the records, with the holds that holds_check_succession() would place. */
static int foresee_records(const struct daemon *daemon, const struct desired *main,
			   struct map *records, struct error *err)
{
	bool follows = true;

	if (daemon->main && repo_is_ancestor(ledger_repo(daemon->ledger), daemon->main->revision,
					     main->revision, &follows, err) < 0)
		return -1;
	list_each (entry, ledger_records(daemon->ledger)) {
		const struct record *record = entry->value;
		struct record *copy = record_copy(record);

		if (!follows && holds_is_missing(record, main))
			copy->hold.reason =
				text_format("history was rewritten: %.7s does not follow from %.7s",
					    main->revision, daemon->main->revision);
		map_put(records, entry->key, copy);
	}
	return 0;
}

/* The planner sees only records, where work under way looks like work that was cut short. */
static void mark_under_way(const struct daemon *daemon, struct plan *plan)
{
	list_each (entry, &plan->actions) {
		const struct operation *operation = scheduler_operation(daemon->scheduler,
									entry->key);
		struct action *action = entry->value;

		if (operation && operation->action->kind == action->kind && action->release &&
		    release_equal(operation->action->release, action->release))
			text_set(&action->why, "already under way");
	}
}

int forecast_make(const struct daemon *daemon, const struct desired *main,
		  const struct pulls *listed, json_t **out, struct error *err)
{
	struct situation situation = daemon_situation(daemon);
	owned(desired) desired = NULL;
	scoped(plan) plan = { 0 };
	struct map records = { 0 };

	if (foresee_desired(daemon, main, listed, &desired, err) < 0 ||
	    foresee_records(daemon, main, &records, err) < 0)
		return -1;
	situation.desired = desired;
	situation.records = &records;
	plan_make(&situation, &plan);
	mark_under_way(daemon, &plan);
	*out = plan_explain(&situation, &plan);
	map_release_with(&records, record_free);
	return 0;
}
