#include "reader/merge_check.h"

#include "git/ancestry.h"
#include "git/merge.h"
#include "reader/process.h"
#include "source/guarded_paths.h"

/* The run was allowed to merge by the workflow as it stood when it began. */
static int check_workflow_unchanged(struct repo *repo, const struct run *run, const char *main,
				    struct error *err)
{
	const struct pairs file = { &(struct pair){ run->file, run->file }, 1 };
	bool follows = false, changed = false;

	if (repo_is_ancestor(repo, run->basis, main, &follows, err) < 0 ||
	    repo_differs_in(repo, run->basis, main, &file, &changed, err) < 0)
		return -1;
	if (!follows)
		return error_set(err, FAULT_INPUT, "the main branch was rewritten during the run");
	if (changed)
		return error_set(err, FAULT_INPUT, "%s has changed during the run", run->file);
	return 0;
}

static int check_merge_commit(struct repo *repo, const struct run *run, const char *main,
			      enum merge_method *method, struct error *err)
{
	const struct pairs everything = { &(struct pair){ ".", "." }, 1 };
	scoped(merge) merge = { 0 };
	const char *touched = NULL;
	bool changes = true;

	if (repo_merge(repo, main, run_tip(run), &merge, err) < 0 ||
	    (merge.commit &&
	     repo_differs_in(merge.repo, main, merge.commit, &everything, &changes, err) < 0))
		return -1;
	if (!changes)
		*method = MERGE_ALREADY_COPIED;
	if (!merge.commit)
		return error_set(err, FAULT_INPUT, "it conflicts with the main branch at %.7s",
				 main);
	/* A merge follows renames, so it can change a path that the run did not. */
	if (guarded_paths_find_changed(merge.repo, run, main, merge.commit, &touched, err) < 0)
		return -1;
	return touched ? error_set(err, FAULT_INPUT, "merging it would change %s", touched) : 0;
}

/*
 * A forge may land the run by a rebase, which leaves merge commits out. If a persona has made one,
 * what lands could then differ from what was checked, also in a guarded path.
 */
static int check_turns_are_linear(struct repo *repo, const struct run *run, struct error *err)
{
	list_each (turn, &run->turns) {
		bool has_merge = false;

		if (repo_has_merge(repo, turn->head, turn->commits, &has_merge, err) < 0)
			return -1;
		if (has_merge)
			return error_set(err, FAULT_INPUT, "%s made a merge commit", turn->persona);
	}
	return 0;
}

/* What only a person may settle is FAULT_INPUT. */
static int check(struct repo *repo, const struct run *run, const char *main, bool on_forge,
		 enum merge_method *method, struct error *err)
{
	bool contained = false, ahead = false;

	if (repo_is_ancestor(repo, run_tip(run), main, &contained, err) < 0 ||
	    repo_is_ancestor(repo, main, run_tip(run), &ahead, err) < 0)
		return -1;
	*method = contained ? MERGE_ALREADY_DONE : ahead ? MERGE_BY_FAST_FORWARD : MERGE_BY_COMMIT;
	if (contained)
		return 0;
	if (check_workflow_unchanged(repo, run, main, err) < 0 ||
	    (!ahead && check_merge_commit(repo, run, main, method, err) < 0))
		return -1;
	return on_forge ? check_turns_are_linear(repo, run, err) : 0;
}

json_t *merge_check_arguments(const struct run *run, const char *main, bool on_forge)
{
	return json_pack("{so ss sb}", "run", run_to_json(run), "main", main, "on_forge", on_forge);
}

int reader_check_merge(const json_t *arguments, json_t **result, struct error *err)
{
	owned(repo) repo = NULL;
	owned(run) run = NULL;
	enum merge_method method = MERGE_BY_COMMIT;

	if (run_from_json(json_object_get(arguments, "run"), &run, err) < 0 ||
	    reader_open_repo(&repo, err) < 0)
		return -1;

	bool mergeable = check(repo, run, json_get_text(arguments, "main"),
			       json_get_flag(arguments, "on_forge"), &method, err) == 0;

	if (!mergeable && err->kind != FAULT_INPUT)
		return -1;
	*result = json_pack("{si so}", "method", (int)method, "obstacle",
			    json_text(mergeable ? NULL : err->text));
	return 0;
}

int merge_check_decode(const json_t *result, enum merge_method *method, const char **obstacle,
		       struct error *err)
{
	const json_t *given = json_object_get(result, "method");
	json_int_t number = json_integer_value(given);

	if (!json_is_integer(given) || number < 0 || number > MERGE_BY_COMMIT)
		return error_set(err, FAULT_TRANSIENT,
				 "the reader's check of the merge is malformed");
	*method = (enum merge_method)number;
	*obstacle = json_get_text(result, "obstacle");
	return 0;
}
