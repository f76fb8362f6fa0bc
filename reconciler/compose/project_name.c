#include "compose/project_name.h"

#include <ctype.h>

#include "base/file.h"
#include "base/text.h"
#include "compose/variables.h"

#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Compose keeps only lower-case letters, digits, '_' and '-'. */
static char *normalise(const char *name)
{
	scoped(buffer) kept = { 0 };

	for (; *name; name++)
		if (isalnum((unsigned char)*name) || *name == '_' || *name == '-')
			buffer_printf(&kept, "%c", tolower((unsigned char)*name));
	return buffer_take(&kept);
}

/* As for Compose, the variable comes first, then the file's `name`, then the directory. */
static char *find_name(struct project *project)
{
	const struct yaml_node *written = yaml_node_get(project->root, "name");
	owned(char) name = substitute_in_project(project, "${COMPOSE_PROJECT_NAME}");

	if (!*name && written && written->text)
		text_move(&name, substitute_in_project(project, written->text));
	return *name ? take(name) : text_copy(path_name(project->query->directory));
}

char *name_project(struct project *project)
{
	owned(char) found = find_name(project);
	owned(char) normal = normalise(found);
	owned(char) name = name_from(found);
	owned(char) unreserved = text_format("%s%s", text_after(name, "pr-") ? "x" : "", name);

	dotenv_preset(&project->variables, "COMPOSE_PROJECT_NAME", normal);
	dotenv_preset(&project->variables, "PATH", USUAL_PATH);
	return project->query->name ? text_copy(project->query->name) : name_from(unreserved);
}
