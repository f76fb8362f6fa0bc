#include "reader/workflow_file.h"

#include "base/clock.h"
#include "base/text.h"
#include "git/files.h"
#include "model/run.h"
#include "reader/process.h"
#include "source/guarded_paths.h"
#include "source/persona_command.h"
#include "spec/fields/name.h"
#include "spec/yaml/limits.h"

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

/* Fills in `file`, `workflow` and `guarded` of a run that has its `name` and `basis`. */
static int read_workflow(struct repo *repo, const char *spec_directory, struct run *run,
			 struct error *err)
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

	strings_add_many(&run->guarded, spec_directory, WORKFLOW_DIRECTORY, CI_DIRECTORIES);
	list_each (persona, &run->workflow->personas) {
		scoped(persona_command) command = { 0 };

		if (persona_command_read(repo, run->basis, persona, "", &command, err) < 0)
			return error_wrap(err, "cannot use persona '%s' of %s", persona->name,
					  run->file);
		list_each (file, &command.files)
			strings_add_once(&run->guarded, *file);
	}
	return 0;
}

int reader_read_workflow(const json_t *arguments, json_t **result, struct error *err)
{
	owned(repo) repo = NULL;
	owned(run) run = xalloc(sizeof(*run));

	*run = (struct run){ .id = text_copy(json_get_text(arguments, "id")),
			     .name = text_copy(json_get_text(arguments, "workflow")),
			     .task = text_copy(json_get_text(arguments, "task")),
			     .actor = text_copy(json_get_text(arguments, "actor")),
			     .started = clock_now(),
			     .basis = text_copy(json_get_text(arguments, "basis")) };
	if (reader_open_repo(&repo, err) < 0 ||
	    read_workflow(repo, reader_config()->path, run, err) < 0)
		return -1;

	const struct yaml_node *stack = run->workflow->stack;
	owned(char) place = text_format("%s:%u:%u", run->file, stack->at.line, stack->at.column);

	*result = json_pack("{so ss}", "run", run_to_json(run), "stack_place", place);
	return 0;
}
