#include "status/pull_reports.h"

#include "desired/repos.h"
#include "status/reporter.h"

struct pull_reports {
	struct reporter **items;
	size_t count;
};

void pull_reports_pass(struct pull_reports *reports)
{
	list_each (reporter, reports)
		reporter_pass(*reporter);
}

struct pull_reports *pull_reports_new(struct loop *loop, const struct status_sources *sources,
				      struct forge_queue *forge)
{
	const struct config *config = sources->setup->config;
	struct pull_reports *reports = xalloc(sizeof(*reports));

	if (config->forge.kind != FORGE_NONE)
		*list_add(reports) = reporter_new(loop, sources, NULL, forge);
	list_each (repo, &config->repos) {
		const struct repo_forge *own = repos_forge(tracker_repos(sources->tracker),
							   repo->name);

		if (own->queue && !own->is_duplicate)
			*list_add(reports) = reporter_new(loop, sources, repo->name, own->queue);
	}
	return reports;
}

void pull_reports_free(struct pull_reports *reports)
{
	list_each (reporter, reports)
		reporter_free(*reporter);
	free(reports->items);
	free(reports);
}
