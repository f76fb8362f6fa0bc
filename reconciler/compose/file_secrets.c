#include "compose/file_secrets.h"

#include "compose/secrets.h"
#include "compose/variables.h"

const char *declare_file_secret(struct compose_service *service, const char *name,
				const struct yaml_node *definition, struct position at)
{
	const struct project *project = service->import->project;
	owned(char) file = get_text(service, definition, "file");
	owned(char) variable = get_text(service, definition, "environment");
	owned(char) path = file ? inputs_resolve(&project->inputs, definition->at.line, file) :
				  NULL;
	const struct dotenv *variables = &project->variables;
	const struct assignment *set = variable ?
					       dotenv_find(variables, variables->count, variable) :
					       NULL;
	const struct secret_wish wish = { .name = variable ? variable : name,
					  .value = set ? set->value : path,
					  .line = set ? set->line : 0,
					  .file = path ? input_name(project->query, path) : NULL };
	const char *declared = declare_secret(service, &wish);

	if (!declared)
		add_note(service, at, "'%.60s' is left out: it passes the limits on secrets", name);
	return declared;
}
