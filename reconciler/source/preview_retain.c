#include "source/preview_retain.h"

#include "base/text.h"
#include "model/record.h"
#include "source/locate.h"
#include "source/parent.h"

static void retain(const struct previewer *previewer, const struct release *running,
		   const struct stack *parent)
{
	owned(stack) draft = stack_draft(running->spec);
	scoped(terms) terms = { .slice = running->terms.slice,
				.own_digest = text_copy(running->terms.own_digest) };
	scoped(cuts) cuts = { 0 };

	origin_copy(&terms.origin, &running->terms.origin);
	parent_apply_bounds(previewer->query->config, parent, draft, &terms, &cuts);
	stack_seal(draft);
	previewer_report_cuts(previewer, draft->name, &cuts);
	map_put(&previewer->proposal->previews, draft->name,
		release_new(draft, &terms, &running->sources, running->revision,
			    running->spec_directory, running->file));
}

void preview_retain(const struct previewer *previewer)
{
	const struct proposal_query *query = previewer->query;
	struct proposal *proposal = previewer->proposal;
	bool unknown = false, withdrawn = false;

	list_each (entry, &previewer->records) {
		const struct record *record = entry->value;
		const char *name = record->release->spec->parent;
		const struct release *release = name ? map_get(&query->main->releases, name) : NULL;
		const struct stack *parent = release ? release->spec : NULL;
		const struct children *allowed = parent_allowance(query->config, parent);
		scoped(error) refusal = { 0 };

		if (map_get(&proposal->previews, entry->key) || record_is_ending(record))
			continue;
		if (name && !parent && query->main->problems.count > 0)
			unknown = true;
		else if ((name && !parent) || !allowed->allowed ||
			 !previewer_may_use_parent(previewer, parent))
			withdrawn = true;
		else if (sources_check_repos(record->release->spec, &record->release->sources,
					     release, allowed, &refusal) == 0)
			retain(previewer, record->release, parent);
		unknown |= refusal.text && refusal.kind == FAULT_TRANSIENT;
		withdrawn |= refusal.text && refusal.kind == FAULT_INPUT;
	}
	/* Every preview that may stay is listed now, so the others can go. */
	if (withdrawn && !unknown)
		proposal->partial = false;
}
