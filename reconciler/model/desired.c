#include "model/desired.h"

#include "base/text.h"

struct desired *desired_new(const char *revision, const char *actor)
{
	struct desired *desired = xalloc(sizeof(*desired));

	desired->revision = text_copy(revision);
	desired->actor = text_copy(actor);
	return desired;
}

struct desired *desired_copy(const struct desired *desired)
{
	struct desired *copy = desired_new(desired->revision, desired->actor);

	list_each (entry, &desired->releases)
		map_put(&copy->releases, entry->key, release_ref(entry->value));
	list_each (entry, &desired->parents)
		map_put(&copy->parents, entry->key, stack_ref(entry->value));
	pairs_extend(&copy->authors, &desired->authors);
	pairs_extend(&copy->renames, &desired->renames);
	pairs_extend(&copy->allows, &desired->allows);
	strings_extend(&copy->invalid_team_stacks, &desired->invalid_team_stacks);
	pairs_extend(&copy->link_ports, &desired->link_ports);
	problems_extend(&copy->problems, &desired->problems);
	copy->knows_parents = desired->knows_parents;
	copy->knows_pulls = desired->knows_pulls;
	strings_extend(&copy->listed_repos, &desired->listed_repos);
	strings_extend(&copy->unsure, &desired->unsure);
	return copy;
}

bool desired_knows_pulls(const struct desired *desired, const char *repo)
{
	return repo ? strings_contain(&desired->listed_repos, repo) : desired->knows_pulls;
}

bool desired_is_complete(const struct desired *desired, const struct origin *origin)
{
	if (!desired)
		return false;
	if (origin->kind == ORIGIN_MAIN)
		return desired->problems.count == 0;
	if (origin->kind == ORIGIN_PULL && !desired_knows_pulls(desired, origin->repo))
		return false;
	return !strings_contain(&desired->unsure, origin->key);
}

void desired_free(struct desired *desired)
{
	if (!desired)
		return;
	free(desired->revision);
	free(desired->actor);
	map_release_with(&desired->releases, release_free);
	map_release_with(&desired->parents, stack_free);
	pairs_release(&desired->authors);
	pairs_release(&desired->renames);
	pairs_release(&desired->allows);
	strings_release(&desired->invalid_team_stacks);
	pairs_release(&desired->link_ports);
	problems_release(&desired->problems);
	strings_release(&desired->listed_repos);
	strings_release(&desired->unsure);
	free(desired);
}
