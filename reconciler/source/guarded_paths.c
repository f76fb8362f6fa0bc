#include "source/guarded_paths.h"

#include "git/merge.h"

int guarded_paths_find_changed(struct repo *repo, const struct run *run, const char *before,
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
