#include "status/origin_status.h"

#include "base/text.h"
#include "desired/repos.h"
#include "desired/reviews.h"
#include "spec/stack/audience.h"

static const char *const origin_names[] = {
	[ORIGIN_MAIN] = "main",
	[ORIGIN_PULL] = "pull_request",
	[ORIGIN_REQUEST] = "request",
};

struct origin_pages origin_pages_of(const struct setup *setup)
{
	return (struct origin_pages){ repo_page_of_main(setup->config, setup->remote.shown_url),
				      config_console_url(setup->config) };
}

void origin_pages_release(struct origin_pages *pages)
{
	repo_page_release(&pages->main);
	text_set(&pages->console, NULL);
}

static void set_text(json_t *stack, const char *key, const char *text)
{
	json_object_set_new(stack, key, json_text(text));
}

/* The release of that name that is declared now, or NULL. */
static const struct release *find_declared(const struct status_sources *sources, const char *name)
{
	const struct desired *desired = tracker_desired(sources->tracker);

	return desired ? map_get(&desired->releases, name) : NULL;
}

/* The release with the file to show. A request has its parent's, which most of it comes from. */
static const struct release *find_filed(const struct status_sources *sources,
					const struct release *release)
{
	const char *parent = release->spec->parent;

	if (release->terms.origin.kind != ORIGIN_REQUEST || !parent)
		return release;

	const struct record *record = ledger_record(sources->ledger, parent);
	const struct release *parents = record ? record->release : find_declared(sources, parent);

	return parents ? parents : release;
}

/*
 * What is declared now comes first, since a commit that only moves a file changes no record. A file
 * that the main branch has is linked on the branch, where it can be edited.
 */
static void add_file(const struct status_sources *sources, const struct repo_page *page,
		     const struct release *release, json_t *stack)
{
	const struct release *filed = find_filed(sources, release);
	const struct release *declared = find_declared(sources, filed->spec->name);
	bool is_declared = declared && origin_equal(&declared->terms.origin, &filed->terms.origin);
	const struct release *shown = is_declared ? declared : filed;
	const char *branch = NULL;

	if (shown->terms.origin.kind == ORIGIN_REQUEST)
		branch = trail_branch(ledger_trail(sources->ledger));
	else if (shown->terms.origin.kind == ORIGIN_MAIN && is_declared)
		branch = sources->setup->settings.branch;

	owned(char) url = branch ? repo_page_file_on_branch(page, branch, shown->file) :
				   repo_page_file_at_commit(page, shown->revision, shown->file);

	set_text(stack, "file", shown->file);
	set_text(stack, "file_url", url);
}

static char *pull_url(const struct status_sources *sources, const struct repo_page *main,
		      const struct origin *origin)
{
	if (!origin->repo)
		return repo_page_pull(main, origin->number);
	/* A preview can outlast the entry of its repo in the host's file. */
	if (!map_get(&sources->setup->repos, origin->repo))
		return NULL;

	const struct repo_forge *forge = repos_forge(tracker_repos(sources->tracker), origin->repo);
	scoped(repo_page) page = repo_page_of_other(main, &forge->config, forge->remote->shown_url);

	return repo_page_pull(&page, origin->number);
}

static const char *pull_title(const struct status_sources *sources, const struct origin *origin)
{
	const struct map *reviews = reviews_all(tracker_reviews(sources->tracker));
	const struct review *review = origin->kind == ORIGIN_PULL ? map_get(reviews, origin->key) :
								    NULL;

	return review ? review->pull.title : NULL;
}

static const char *fork_origin(const struct ledger *ledger, const struct release *release)
{
	const struct stack_request *request = map_get(ledger_requests(ledger), release->spec->name);
	bool is_its = request && text_equal(request->id, release->terms.origin.key);

	return is_its ? request->fork_of : NULL;
}

static const char *run_of(const struct ledger *ledger, const char *request_id)
{
	list_each (entry, ledger_runs(ledger))
		list_each (request, &((const struct run *)entry->value)->requests)
			if (text_equal(request->id, request_id))
				return entry->key;
	return NULL;
}

static const char *access_name(const struct config *config, const struct stack *spec)
{
	if (!config->front.on)
		return NULL;
	return stack_is_private(spec) ? "team" : "public";
}

void origin_status_add(const struct status_sources *sources, const struct origin_pages *pages,
		       const struct release *release, json_t *stack)
{
	const struct stack *spec = release->spec;
	const struct origin *origin = &release->terms.origin;
	bool is_requested = origin->kind == ORIGIN_REQUEST;
	owned(char) pull = pull_url(sources, &pages->main, origin);
	owned(char) console = pages->console ?
				      text_format("%s/stacks/%s", pages->console, spec->name) :
				      NULL;

	set_text(stack, "origin", origin_names[origin->kind]);
	json_object_set_new(stack, "temporary", json_boolean(!stack_is_lasting(spec)));
	add_file(sources, &pages->main, release, stack);
	set_text(stack, "pull_request_url", pull);
	set_text(stack, "title", pull_title(sources, origin));
	set_text(stack, "fork_of", fork_origin(sources->ledger, release));
	set_text(stack, "requested_by", is_requested ? origin->actor : NULL);
	set_text(stack, "run", is_requested ? run_of(sources->ledger, origin->key) : NULL);
	set_text(stack, "access", access_name(sources->setup->config, spec));
	set_text(stack, "console_url", console);
}

json_t *origin_status_without_forge(json_t *stack)
{
	if (!json_get_text(stack, "file_url") && !json_get_text(stack, "pull_request_url"))
		return json_incref(stack);

	json_t *copy = json_copy(stack);

	set_text(copy, "file_url", NULL);
	set_text(copy, "pull_request_url", NULL);
	return copy;
}
