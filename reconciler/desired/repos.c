#include "desired/repos.h"

#include "base/clock.h"
#include "desired/repo_fetcher.h"

/*
 * Fifty fetches at once would take the processors from the stacks. So only a few routine ones may
 * be less than a second old. One that takes longer is waiting for its server, and makes room.
 */
enum { STARTING_MAX = 4, STARTING_MS = 1000 };

struct repos {
	struct loop *loop;
	void (*moved)(void *context);
	void *moved_context;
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

/* A poll that finds nothing new costs the loop no pass. */
static void on_progressed(bool moved, void *context)
{
	struct repos *repos = context;

	if (moved)
		repos->moved(repos->moved_context);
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

struct repos *repos_new(const struct tracker_context *context, void (*moved)(void *context),
			void *moved_context)
{
	struct repos *repos = xalloc(sizeof(*repos));
	const struct repo_fetcher_events events = { on_due, on_progressed, repos };

	*repos = (struct repos){ context->loop, moved, moved_context };
	alarm_init(&repos->next, loop_events(context->loop), on_next, repos);
	list_each (repo, &context->setup->repos)
		map_put(&repos->fetchers, repo->key, repo_fetcher_new(context, repo, &events));
	on_due(repos);
	return repos;
}

void repos_free(struct repos *repos)
{
	map_release_with(&repos->fetchers, repo_fetcher_free);
	alarm_release(&repos->next);
	free(repos);
}
