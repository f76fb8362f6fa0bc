#include "workflow/charter.h"

#include "base/text.h"
#include "git/files.h"
#include "git/merge.h"
#include "spec/fields/name.h"
#include "spec/yaml/limits.h"
#include "workflow/role.h"

static int find_workflow(struct repo *repo, struct run *run, struct error *err)
{
	static const char *const endings[] = { "yaml", "yml" };
	bool there = false;

	if (name_check(run->name, err) < 0)
		return error_wrap(err, "cannot run that workflow");
	for (size_t i = 0; i < ARRAY_SIZE(endings) && !there; i++) {
		text_move(&run->file,
			  text_format(WORKFLOW_DIRECTORY "/%s.%s", run->name, endings[i]));
		if (repo_has_file(repo, run->basis, run->file, &there, err) < 0)
			return -1;
	}
	if (there)
		return 0;
	return error_set(err, FAULT_MISSING,
			 "the main branch, at %.7s, has no " WORKFLOW_DIRECTORY "/%s.yaml",
			 run->basis, run->name);
}

int charter_read(struct repo *repo, const char *spec_directory, struct run *run, struct error *err)
{
	scoped(buffer) text = { 0 };
	scoped(problems) problems = { 0 };

	if (find_workflow(repo, run, err) < 0 ||
	    repo_read_file(repo, run->basis, run->file, LIMIT_FILE_BYTES, &text, err) < 0)
		return -1;
	run->workflow = workflow_parse(buffer_text(&text), text.size,
				       &(struct report){ run->file, &problems });
	problems_sort(&problems);
	if (!run->workflow)
		return problem_to_error(&problems.items[0], err);

	/* The last three hold what a forge runs with the repository's secrets. */
	strings_add_many(&run->guarded, spec_directory, WORKFLOW_DIRECTORY, ".github", ".gitea",
			 ".forgejo");
	list_each (persona, &run->workflow->personas) {
		scoped(role) role = { 0 };

		if (role_read(repo, run->basis, persona, "", &role, err) < 0)
			return error_wrap(err, "cannot use persona '%s' of %s", persona->name,
					  run->file);
		list_each (file, &role.files)
			if (!strings_contain(&run->guarded, *file))
				strings_add(&run->guarded, *file);
	}
	return 0;
}

int charter_find_touched(struct repo *repo, const struct run *run, const char *before,
			 const char *after, const char **path, struct error *err)
{
	*path = NULL;
	list_each (guarded, &run->guarded) {
		const struct pairs one = { &(struct pair){ *guarded, *guarded }, 1 };
		bool differs = false;

		if (repo_differs_in(repo, before, after, &one, &differs, err) < 0)
			return -1;
		if (differs) {
			*path = *guarded;
			break;
		}
	}
	return 0;
}
