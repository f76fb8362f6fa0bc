#include "desired/repos.h"

#include <strings.h>

#include "base/clock.h"
#include "desired/repo_fetcher.h"

/*
 * Fifty fetches at once would take the processors from the stacks. So only a few routine ones may
 * be less than a second old. One that takes longer is waiting for its server, and makes room.
 */
enum { STARTING_MAX = 4, STARTING_MS = 1000 };

struct repos {
	struct loop *loop;
	struct repos_events events;
	struct map fetchers; /* name -> struct repo_fetcher */
	struct alarm next;
	uint64_t requested;
	bool awaited; /* the last ticket has not been served */
};

uint64_t repos_request(struct repos *repos)
{
	list_each (entry, &repos->fetchers)
		repo_fetcher_ask(entry->value, NEED_ROUTINE);
	repos->awaited = true;
	return ++repos->requested;
}

bool repos_have_served(const struct repos *repos, uint64_t ticket)
{
	list_each (entry, &repos->fetchers) {
		const struct repo_fetcher *fetcher = entry->value;

		if (fetcher->served < ticket && !fetcher->slow)
			return false;
	}
	return true;
}

void repos_hurry(struct repos *repos, const char *name)
{
	struct repo_fetcher *named = name ? map_get(&repos->fetchers, name) : NULL;

	if (named)
		repo_fetcher_ask(named, NEED_URGENT);
	else if (!name)
		list_each (entry, &repos->fetchers)
			repo_fetcher_ask(entry->value, NEED_ROUTINE);
}

bool repos_hurry_full_name(struct repos *repos, const char *full_name)
{
	bool found = false;

	list_each (entry, &repos->fetchers) {
		struct repo_fetcher *fetcher = entry->value;

		if (!fetcher->forge->full_name ||
		    strcasecmp(fetcher->forge->full_name, full_name) != 0)
			continue;
		repo_fetcher_ask(fetcher, NEED_URGENT);
		found = true;
	}
	return found;
}

void repos_follow(struct repos *repos, const struct desired *main)
{
	list_each (entry, &repos->fetchers)
		repo_fetcher_follow(entry->value, main);
}

bool repos_have_listed(const struct repos *repos)
{
	list_each (entry, &repos->fetchers) {
		const struct repo_fetcher *fetcher = entry->value;

		if (fetcher->pulls.due && !fetcher->slow)
			return false;
	}
	return true;
}

struct repo_forge *repos_forge(const struct repos *repos, const char *name)
{
	return ((const struct repo_fetcher *)map_get(&repos->fetchers, name))->forge;
}

const struct strings *repos_bases(const struct repos *repos, const char *name)
{
	return &((const struct repo_fetcher *)map_get(&repos->fetchers, name))->pulls.bases;
}

static size_t count_starting(const struct repos *repos)
{
	int64_t since_ms = clock_monotonic_ms() - STARTING_MS;
	size_t count = 0;

	list_each (entry, &repos->fetchers) {
		const struct repo_fetcher *fetcher = entry->value;

		count += fetcher->started_ms && fetcher->started_ms > since_ms;
	}
	return count;
}

/* Starts those that need it, of either the failing or the other ones, while there is room. */
static void start_some(struct repos *repos, bool failing)
{
	size_t starting = count_starting(repos);

	list_each (entry, &repos->fetchers) {
		struct repo_fetcher *fetcher = entry->value;

		if (!fetcher->need || fetcher->started_ms ||
		    (fetcher->failure.text != NULL) != failing)
			continue;
		if (fetcher->need == NEED_URGENT || starting++ < STARTING_MAX)
			repo_fetcher_start(fetcher, repos->requested);
		else
			alarm_set(&repos->next, STARTING_MS);
	}
}

static void on_next(void *context)
{
	start_some(context, false);
	start_some(context, true);
}

static void on_due(void *context)
{
	struct repos *repos = context;

	alarm_set(&repos->next, 0);
}

static void on_moved(void *context)
{
	const struct repos *repos = context;

	repos->events.moved(repos->events.context);
}

static void on_listed(const char *repo, const struct pulls *open, void *context)
{
	const struct repos *repos = context;

	repos->events.listed(repo, open, repos->events.context);
}

/* A poll that finds nothing new costs the loop no pass. */
static void on_progressed(void *context)
{
	struct repos *repos = context;

	if (repos->awaited) {
		repos->awaited = !repos_have_served(repos, repos->requested);
		loop_wake(repos->loop);
	}
	on_due(repos);
}

json_t *repos_report(const struct repos *repos)
{
	json_t *all = json_array();

	list_each (entry, &repos->fetchers) {
		const struct repo_fetcher *fetcher = entry->value;

		json_array_append_new(all, json_pack("{ss so so so so}", "name", fetcher->name,
						     "url", json_text(fetcher->remote->shown_url),
						     "fetched_at", json_moment(fetcher->fetched_at),
						     "error", json_text(fetcher->failure.text),
						     "hint", json_text(fetcher->failure.hint)));
	}
	return all;
}

struct repos *repos_new(const struct tracker_context *context, const struct repos_events *events)
{
	struct repos *repos = xalloc(sizeof(*repos));
	const struct repo_fetcher_events own = { on_due, on_moved, on_listed, on_progressed,
						 repos };

	*repos = (struct repos){ context->loop, *events };
	alarm_init(&repos->next, loop_events(context->loop), on_next, repos);
	list_each (repo, &context->setup->config->repos)
		map_put(&repos->fetchers, repo->name, repo_fetcher_new(context, repo, &own));
	on_due(repos);
	return repos;
}

void repos_free(struct repos *repos)
{
	map_release_with(&repos->fetchers, repo_fetcher_free);
	alarm_release(&repos->next);
	free(repos);
}
