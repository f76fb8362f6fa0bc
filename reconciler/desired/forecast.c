#include "desired/forecast.h"

#include "base/text.h"
#include "desired/holds.h"
#include "desired/pulls.h"
#include "desired/reviews.h"
#include "git/ancestry.h"

static int add_unless_merged(const struct tracker *tracker, const struct desired *main,
			     const struct pull *pull, struct pulls *open, struct error *err)
{
	bool is_current = tracker->main && text_equal(main->revision, tracker->main->revision);
	bool merged = false;

	if (!is_current && pulls_have_head(tracker, pull) &&
	    repo_is_ancestor(ledger_repo(tracker->ledger), pull->head, main->revision, &merged,
			     err) < 0)
		return -1;
	if (!merged)
		pull_copy(list_add(open), pull);
	return 0;
}

/* The forge's pull requests, without those that the commit would merge. */
static int list_unmerged(const struct tracker *tracker, const struct desired *main,
			 const struct pulls *listed, struct pulls *open, struct error *err)
{
	if (listed) {
		list_each (pull, listed)
			if (add_unless_merged(tracker, main, pull, open, err) < 0)
				return -1;
		return 0;
	}
	list_each (entry, reviews_all(tracker->reviews))
		if (add_unless_merged(tracker, main, &((const struct review *)entry->value)->pull,
				      open, err) < 0)
			return -1;
	return 0;
}

static int foresee_desired(const struct tracker *tracker, const struct desired *main,
			   const struct pulls *listed, struct desired **out, struct error *err)
{
	bool has_forge = tracker->setup->config->forge.kind != FORGE_NONE;
	bool known = !has_forge || listed || (tracker->desired && tracker->desired->knows_pulls);
	scoped(pulls) open = { 0 };
	struct tracker supposed = *tracker;

	/* Which preview/ branches are open depends on what the main branch has merged. */
	supposed.main = (struct desired *)main;
	if ((has_forge ? list_unmerged(tracker, main, listed, &open, err) :
			 pulls_from_branches(&supposed, &open, err)) < 0)
		return -1;
	*out = reviews_foresee(tracker->reviews, main, known ? &open : NULL);
	return 0;
}

/* Copies the records, with the holds that holds_check_succession() would place. */
static int foresee_records(const struct tracker *tracker, const struct desired *main,
			   struct map *records, struct error *err)
{
	bool follows = true;

	if (tracker->main && repo_is_ancestor(ledger_repo(tracker->ledger), tracker->main->revision,
					      main->revision, &follows, err) < 0)
		return -1;
	list_each (entry, ledger_records(tracker->ledger)) {
		const struct record *record = entry->value;
		struct record *copy = record_copy(record);

		if (!follows && holds_is_missing(record, main))
			copy->hold.reason =
				text_format("history was rewritten: %.7s does not follow from %.7s",
					    main->revision, tracker->main->revision);
		map_put(records, entry->key, copy);
	}
	return 0;
}

int forecast_make(const struct tracker *tracker, const struct desired *main,
		  const struct pulls *listed, forecast_done *done, void *context, struct error *err)
{
	owned(desired) desired = NULL;
	struct map records = { 0 };

	if (foresee_desired(tracker, main, listed, &desired, err) < 0 ||
	    foresee_records(tracker, main, &records, err) < 0)
		return -1;
	done(&(struct forecast){ desired, &records }, NULL, context);
	map_release_with(&records, record_free);
	return 0;
}
