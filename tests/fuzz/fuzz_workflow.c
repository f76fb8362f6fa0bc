/* A workflow's file. One that is accepted can be run, and comes back unchanged from a run's record.
 */
#include "fuzz.h"

#include "spec/workflow/workflow.h"

static void fuzz(const char *bytes, size_t size, const char *text UNUSED)
{
	scoped(problems) problems = { 0 };
	owned(workflow) workflow = workflow_parse(bytes, size,
						  &(struct report){ "w.yaml", &problems });

	assert(!workflow == (problems.count > 0));
	if (!workflow)
		return;
	assert(workflow->stack && workflow->signoff.count > 0);
	list_each (name, &workflow->signoff)
		assert(workflow_persona(workflow, *name));
	list_each (persona, &workflow->personas)
		assert(persona->name && persona->command.argv.count > 0 && persona->timeout_s > 0);

	owned(json) first = workflow_to_json(workflow);
	owned(workflow) again = NULL;
	scoped(error) err = { 0 };

	assert(workflow_from_json(first, &again, &err) == 0);

	owned(json) second = workflow_to_json(again);

	assert(json_equal(first, second));
}
