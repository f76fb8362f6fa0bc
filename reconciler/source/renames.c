#include "source/renames.h"

#include "base/text.h"
#include "model/record.h"

/* Beyond that, the plan holds a stack whose former name it does not know. */
enum { COMMITS_MAX = 200 };

/* One new stack, followed back through the commits. */
struct trace {
	const char *name; /* that it has today */
	char *then;   /* that it had in the commit last looked at; NULL once the trace has ended */
	char *former; /* the oldest `renamed_from` seen under that name, or NULL */
};

struct traces {
	struct trace *items;
	size_t count;
};

static void traces_release(struct traces *traces)
{
	list_each (trace, traces) {
		free(trace->then);
		free(trace->former);
	}
	free(traces->items);
}

static void list_unclaimed(const struct map *records, const struct desired *desired,
			   struct strings *names)
{
	list_each (entry, records) {
		const struct record *record = entry->value;

		if (record->was_lasting && (record->removed || record_is_live(record)) &&
		    !map_get(&desired->releases, record->name))
			strings_add(names, record->name);
	}
}

static void list_newcomers(const struct map *records, const struct desired *desired,
			   struct traces *traces)
{
	list_each (entry, &desired->releases) {
		const struct stack *spec = ((const struct release *)entry->value)->spec;
		const struct record *record = map_get(records, entry->key);

		if (stack_is_lasting(spec) && (!record || record->phase == PHASE_WAITING))
			*list_add(traces) = (struct trace){ spec->name, text_copy(spec->name),
							    text_copy(spec->renamed_from) };
	}
}

/* Takes a trace one commit further back. */
static void follow(struct trace *trace, const struct spec_files *files,
		   const struct strings *unclaimed, struct desired *desired)
{
	size_t declarations = 0;
	const struct stack *spec = spec_files_find(files, trace->then, &declarations);

	if (declarations == 0) {
		text_move(&trace->then, take(trace->former));
		if (!trace->then)
			return;
		if (strings_contain(unclaimed, trace->then)) {
			pairs_set(&desired->renames, trace->name, trace->then);
			text_set(&trace->then, NULL);
			return;
		}
		spec = spec_files_find(files, trace->then, &declarations);
	}
	if (spec && spec->renamed_from)
		text_set(&trace->former, spec->renamed_from);
}

static bool any_goes_on(const struct traces *traces)
{
	list_each (trace, traces)
		if (trace->then)
			return true;
	return false;
}

/* Replaces the commit by its first parent. False where the history ends. */
static bool step_back(struct repo *repo, char **commit)
{
	owned(char) revision = text_format("%s^", *commit);
	scoped(error) none = { 0 };

	text_set(commit, NULL);
	return repo_resolve(repo, revision, commit, &none) == 0;
}

int renames_find(struct repo *repo, const struct source_query *query, struct desired *desired,
		 struct error *err)
{
	owned(char) commit = text_copy(query->commit);
	scoped(strings) unclaimed = { 0 };
	scoped(traces) traces = { 0 };

	list_unclaimed(query->records, desired, &unclaimed);
	if (unclaimed.count > 0)
		list_newcomers(query->records, desired, &traces);
	for (int i = 0; i < COMMITS_MAX && any_goes_on(&traces) && step_back(repo, &commit); i++) {
		const struct source_query earlier = { commit, query->directory,
						      .cache = query->cache };
		scoped(spec_files) files = { 0 };

		if (source_read_files(repo, &earlier, &files, err) < 0)
			return -1;
		list_each (trace, &traces)
			if (trace->then)
				follow(trace, &files, &unclaimed, desired);
	}
	return 0;
}
