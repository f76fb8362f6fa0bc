#include "source/renames.h"

#include "base/text.h"
#include "model/record.h"

/* Beyond that, the plan holds a stack whose former name it does not know. */
enum { COMMITS_MAX = 200 };

/* One new stack, followed back through the commits. */
struct trace {
	char *name;   /* that it has today */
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
		free(trace->name);
		free(trace->then);
		free(trace->former);
	}
	free(traces->items);
}

/* A stack of that name has data, running or kept. With NULL, any stack has. */
static bool has_data(const struct map *records, const char *name)
{
	list_each (entry, records) {
		const struct record *record = entry->value;

		if (record->was_lasting && (record->removed || record_is_live(record)) &&
		    (!name || text_equal(record->name, name)))
			return true;
	}
	return false;
}

static void list_newcomers(const struct map *records, const struct desired *desired,
			   struct traces *traces)
{
	list_each (entry, &desired->releases) {
		const struct stack *spec = ((const struct release *)entry->value)->spec;
		const struct record *record = map_get(records, entry->key);

		if (stack_is_lasting(spec) && (!record || record->phase == PHASE_WAITING))
			*list_add(traces) = (struct trace){ text_copy(spec->name),
							    text_copy(spec->name),
							    text_copy(spec->renamed_from) };
	}
}

/*
 * The stack that has the data goes on under a name which now means another stack. Neither may be
 * touched, and only taking the renames one at a time can part them.
 */
static void refuse_reuse(struct desired *desired, const char *name, const char *reused)
{
	owned(release) newcomer = map_remove(&desired->releases, name);

	release_free(map_remove(&desired->releases, reused));
	problems_add(
		&desired->problems, newcomer->file, 1, 1,
		"'%s' was renamed from '%s', which is declared again before this host has moved its data",
		name, reused)
		->hint = text_format("take '%s' out until '%s' is ready", reused, name);
}

/* The record is of the stack that had its name at that commit, not of a later one. */
static bool runs_since(struct repo *repo, const struct record *record, const char *commit)
{
	scoped(error) unknown = { 0 };
	bool earlier = false;

	return record && record_is_live(record) && record->was_lasting &&
	       repo_is_ancestor(repo, record->release->revision, commit, &earlier, &unknown) == 0 &&
	       earlier;
}

/* Takes a trace one commit further back. */
static void follow(struct repo *repo, const struct source_query *at, const struct spec_files *files,
		   struct trace *trace, struct desired *desired)
{
	size_t declarations = 0;
	const struct stack *spec = spec_files_find(files, trace->then, &declarations);

	if (declarations == 0) {
		text_move(&trace->then, take(trace->former));
		if (!trace->then)
			return;

		bool declared = map_get(&desired->releases, trace->then);

		if (!declared && has_data(at->records, trace->then)) {
			pairs_set(&desired->renames, trace->name, trace->then);
			text_set(&trace->then, NULL);
			return;
		}
		if (declared && runs_since(repo, map_get(at->records, trace->then), at->commit)) {
			refuse_reuse(desired, trace->name, trace->then);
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
	scoped(traces) traces = { 0 };

	if (has_data(query->records, NULL))
		list_newcomers(query->records, desired, &traces);
	for (int i = 0; i < COMMITS_MAX && any_goes_on(&traces) && step_back(repo, &commit); i++) {
		const struct source_query earlier = { commit, query->directory,
						      .cache = query->cache,
						      .records = query->records };
		scoped(spec_files) files = { 0 };

		if (source_read_files(repo, &earlier, &files, err) < 0)
			return -1;
		list_each (trace, &traces)
			if (trace->then)
				follow(repo, &earlier, &files, trace, desired);
	}
	return 0;
}
