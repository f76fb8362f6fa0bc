#include "source/renames.h"

#include "base/text.h"
#include "git/ancestry.h"
#include "source/recorded.h"

/* Beyond that, the plan holds a stack whose former name it does not know. */
enum { COMMITS_MAX = 200 };

/* One stack, followed back through the commits. */
struct trace {
	char *name;   /* that it has today */
	char *then;   /* that it had in the commit last looked at; NULL once the trace has ended */
	char *former; /* of its `renamed_from` under that name: the last with data, or the first */
	bool started; /* it has data of its own already */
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
static bool has_data(const struct recorded_stacks *records, const char *name)
{
	list_each (record, records)
		if (record->was_lasting && (record->removed || record->live) &&
		    (!name || text_equal(record->name, name)))
			return true;
	return false;
}

/* The host has run a stack of that name since the commit, and so has seen how it got the name. */
static bool has_run_after(struct repo *repo, const struct source_query *at, const char *name)
{
	list_each (record, at->recorded) {
		scoped(error) unknown = { 0 };
		bool earlier = false;

		if (!text_equal(record->name, name) || !(record->removed || record->live))
			continue;
		if (repo_is_ancestor(repo, record->revision, at->commit, &earlier, &unknown) < 0 ||
		    !earlier)
			return true;
	}
	return false;
}

/* The stack runs on data of its own, and only now says that it had another name. */
static bool gains_former_name(const struct recorded_stack *record, const struct release *release)
{
	const char *former = release->spec->renamed_from;

	return former && record->updatable && !text_equal(former, record->renamed_from);
}

static void list_traces(const struct recorded_stacks *records, const struct desired *desired,
			struct traces *traces)
{
	list_each (entry, &desired->releases) {
		const struct release *release = entry->value;
		const struct stack *spec = release->spec;
		const struct recorded_stack *record = recorded_stacks_find(records, entry->key);
		bool started = record && !record->waiting;

		if (!spec->parent && (!started || gains_former_name(record, release)))
			*list_add(traces) = (struct trace){ text_copy(spec->name),
							    text_copy(spec->name),
							    text_copy(spec->renamed_from),
							    started };
	}
}

/* An update would run the stack on its own data, while the data that it asks for is removed. */
static void refuse_started(const struct recorded_stacks *records, const char *name,
			   struct desired *desired)
{
	const struct release *declared = map_get(&desired->releases, name);
	const char *former = pairs_get(&desired->renames, name);

	if (!declared)
		return;
	if (!former)
		former = declared->spec->renamed_from;
	if (!has_data(records, former))
		return;

	owned(release) release = map_remove(&desired->releases, name);

	problems_add(&desired->problems, release->file, 1, 1,
		     "'%s' cannot take over the data of '%s', since it runs on data of its own",
		     name, former)
		->hint = text_format(
		"drop 'renamed_from' to keep its own; or take '%s' out until it is removed, and declare it again with 'renamed_from: %s'",
		name, former);
}

/*
 * The stack that has the data goes on under a name which now means another stack. Neither may be
 * touched, and only taking the renames one at a time can part them.
 */
static void refuse_reuse(struct desired *desired, const char *name, const char *reused)
{
	owned(release) newcomer = map_remove(&desired->releases, name);

	if (!newcomer)
		return;
	release_free(map_remove(&desired->releases, reused));
	problems_add(
		&desired->problems, newcomer->file, 1, 1,
		"'%s' was renamed from '%s', which is declared again before this host has moved its data",
		name, reused)
		->hint = text_format("take '%s' out until '%s' is ready", reused, name);
}

/* The record is of the stack that had its name at that commit, not of a later one. */
static bool runs_since(struct repo *repo, const struct recorded_stack *record, const char *commit)
{
	scoped(error) unknown = { 0 };
	bool earlier = false;

	return record && record->live && record->was_lasting &&
	       repo_is_ancestor(repo, record->revision, commit, &earlier, &unknown) == 0 && earlier;
}

/*
 * Moves a trace on to the name before. Data of that name may itself be of an earlier stack, which
 * a rename that the host has not seen would have passed over. So the trace goes on.
 */
static void take_former_name(struct repo *repo, const struct source_query *at, struct trace *trace,
			     struct desired *desired)
{
	if (has_run_after(repo, at, trace->then))
		text_set(&trace->former, NULL);
	text_move(&trace->then, take(trace->former));
	if (!trace->then)
		return;
	if (map_get(&desired->releases, trace->then)) {
		if (!text_equal(trace->then, trace->name) &&
		    runs_since(repo, recorded_stacks_find(at->recorded, trace->then), at->commit)) {
			refuse_reuse(desired, trace->name, trace->then);
			text_set(&trace->then, NULL);
		}
	} else if (has_data(at->recorded, trace->then)) {
		pairs_set(&desired->renames, trace->name, trace->then);
	}
}

/* Takes a trace one commit further back. */
static void follow(struct repo *repo, const struct source_query *at, const struct spec_files *files,
		   struct trace *trace, struct desired *desired)
{
	size_t declarations = 0;
	const struct stack *spec = spec_files_find(files, trace->then, &declarations);

	if (declarations == 0) {
		take_former_name(repo, at, trace, desired);
		spec = trace->then ? spec_files_find(files, trace->then, &declarations) : NULL;
	}
	if (spec && spec->renamed_from && !(trace->former && has_data(at->recorded, trace->former)))
		text_set(&trace->former, spec->renamed_from);
}

static bool any_is_open(const struct traces *traces)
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

	if (has_data(query->recorded, NULL))
		list_traces(query->recorded, desired, &traces);
	for (int i = 0; i < COMMITS_MAX && any_is_open(&traces) && step_back(repo, &commit); i++) {
		const struct source_query earlier = { commit, query->directory,
						      .cache = query->cache,
						      .recorded = query->recorded };
		scoped(spec_files) files = { 0 };

		if (source_read_files(repo, &earlier, &files, err) < 0) {
			/* A commit that is too large must not make later ones unreadable. */
			if (err->kind != FAULT_INPUT)
				return -1;
			error_release(err);
			continue;
		}
		list_each (trace, &traces)
			if (trace->then)
				follow(repo, &earlier, &files, trace, desired);
	}
	list_each (trace, &traces)
		if (trace->started)
			refuse_started(query->recorded, trace->name, desired);
	return 0;
}
