#include "status/deploys.h"

#include "base/text.h"
#include "forge/markdown.h"
#include "git/ancestry.h"
#include "model/layout.h"
#include "status/deploy_commits.h"
#include "status/deploy_progress.h"
#include "status/state_file.h"

enum {
	STORED_VERSION = 1,
	KEPT_MAX = 100,
	PENDING_MAX = 20,
	CAUSE_MAX = 400,
	SAVE_DELAY_MS = 200,
};

#define UNDER_WAY "Deploying"

static const char *const state_names[] = DEPLOY_STATE_NAMES;
static const struct codec codec_state = { CODEC_ENUM(state_names) };

#define AT(member) offsetof(struct deploy, member)

static const struct codec_field deploy_fields[] = {
	{ "commit", &codec_hex, AT(commit), CODEC_REQUIRED },
	{ "skipped", &codec_strings, AT(skipped), CODEC_OMIT_EMPTY },
	{ "state", &codec_state, AT(status.state), CODEC_REQUIRED },
	{ "description", &codec_text, AT(status.description), CODEC_REQUIRED },
	{ "reported", &codec_bool, AT(reported) },
	{ "began", &codec_moment, AT(began) },
	{ "awaited", &codec_pairs, AT(awaited), CODEC_OMIT_EMPTY },
	{ "overtaken_by", &codec_hex, AT(overtaken_by), CODEC_OMIT_EMPTY },
	{ "stacks", &codec_strings, AT(stacks), CODEC_OMIT_EMPTY },
	{ "refs", &codec_strings, AT(refs), CODEC_OMIT_EMPTY },
	{ 0 },
};

static const struct codec codec_deploy = { CODEC_STRUCT(deploy, deploy_fields) };
static const struct codec codec_deploy_items = { CODEC_LIST(&codec_deploy) };

static const struct codec_field list_fields[] = {
	{ "deploys", &codec_deploy_items, offsetof(struct deploy_list, items) },
	{ 0 },
};

static const struct codec codec_deploy_list = { CODEC_STRUCT(deploy_list, list_fields),
						.version = STORED_VERSION };

struct deploys {
	const struct status_sources *sources;
	const char *repo; /* NULL for the main repository */
	char *reading;	  /* the id of the one that the repo's commits were last taken from */
	struct deploy_list list;
	struct state_file file;
};

static struct deploy *latest(const struct deploys *deploys)
{
	return deploys->list.count > 0 ? &deploys->list.items[deploys->list.count - 1] : NULL;
}

bool deploys_is_current(const struct deploys *deploys, const struct deploy *deploy)
{
	return deploys->repo ? deploy->stacks.count > 0 : deploy == latest(deploys);
}

bool deploys_is_final(const struct deploys *deploys, const struct deploy *deploy)
{
	return deploy->status.state != DEPLOY_PENDING &&
	       (deploy->status.state != DEPLOY_FAILURE || !deploys_is_current(deploys, deploy));
}

static void set_status(struct deploys *deploys, struct deploy *deploy, enum deploy_state state,
		       const char *format, ...) PRINTF_LIKE(4);

static void set_status(struct deploys *deploys, struct deploy *deploy, enum deploy_state state,
		       const char *format, ...)
{
	owned(char) whole = TEXT_FROM_ARGUMENTS(format);
	owned(char) description = markdown_shorten(whole, CAUSE_MAX);

	if (state == deploy->status.state && text_equal(description, deploy->status.description))
		return;
	deploy->status.state = state;
	text_move(&deploy->status.description, take(description));
	deploy->reported = false;
	state_file_save(&deploys->file, SAVE_DELAY_MS);
}

/* The first cause stands, since each retry may word it differently and each wording is a write. */
static void fail(struct deploys *deploys, struct deploy *deploy, const char *cause)
{
	if (deploy->status.state == DEPLOY_FAILURE)
		return;
	if (deploy->overtaken_by)
		set_status(deploys, deploy, DEPLOY_FAILURE, "Overtaken by %.7s, then failed: %s",
			   deploy->overtaken_by, cause);
	else
		set_status(deploys, deploy, DEPLOY_FAILURE, "%s", cause);
}

static char *describe_problem(const struct desired *main)
{
	const struct problem *problem = main->problems.items;

	return text_format("%s:%u:%u: %s", problem->file, problem->line, problem->column,
			   problem->message);
}

/* The commit that has replaced one of the deploy's goals with `wanted`, which may be NULL. */
static const char *overtaker(const struct deploys *deploys, const struct deploy *deploy,
			     const struct release *wanted)
{
	const char *commit = deploys->repo && wanted ? commit_used_by(wanted, deploys->repo) : NULL;

	if (!commit)
		commit = tracker_main(deploys->sources->tracker)->revision;
	/* A commit's own goals change too, when the host's file or another repository does. */
	return text_equal(commit, deploy->commit) ? NULL : commit;
}

/*
 * Returns whether the stack has reached its goal, and sets `failure` if it cannot. A goal that a
 * later commit has replaced before anything began is never reached, so the new one takes its place.
 */
static bool follow_stack(const struct deploys *deploys, struct deploy *deploy, struct pair *goal,
			 char **failure)
{
	const struct status_sources *sources = deploys->sources;
	const struct desired *main = tracker_main(sources->tracker);
	const struct release *wanted = map_get(&main->releases, goal->key);
	const struct record *record = ledger_record(sources->ledger, goal->key);
	const struct action *deferred = scheduler_deferred(sources->scheduler, goal->key);
	const char *latest_goal = wanted ? wanted->digest : DEPLOY_REMOVAL, *cause = NULL;
	enum progress progress = deploy_progress(record, goal->value, wanted, &cause);

	if (progress == PROGRESS_NOT_BEGUN && !wanted && main->problems.count > 0) {
		text_set(&deploy->overtaken_by, main->revision);
		text_move(failure, describe_problem(main));
		return false;
	}
	if (progress == PROGRESS_NOT_BEGUN && !text_equal(goal->value, latest_goal)) {
		text_set(&deploy->overtaken_by, overtaker(deploys, deploy, wanted));
		text_set(&goal->value, latest_goal);
		progress = deploy_progress(record, goal->value, wanted, &cause);
	}
	if (progress == PROGRESS_NOT_BEGUN && deferred && deferred->blocked)
		cause = deferred->obstacle;
	else if (progress != PROGRESS_FAILED)
		return progress == PROGRESS_DONE;
	if (!*failure)
		*failure = text_format("%s: %s", goal->key, cause ? cause : "it failed");
	return false;
}

static void follow(struct deploys *deploys, struct deploy *deploy)
{
	const struct desired *main = tracker_main(deploys->sources->tracker);
	owned(char) stacks = strings_join(&deploy->stacks, ", ");
	owned(char) failure = NULL;
	scoped(strings) done = { 0 };

	if (!deploys->repo && deploy == latest(deploys) && main->problems.count > 0)
		failure = describe_problem(main);
	else
		list_each (goal, &deploy->awaited)
			if (follow_stack(deploys, deploy, goal, &failure))
				strings_add(&done, goal->key);
	list_each (name, &done)
		pairs_remove(&deploy->awaited, *name);
	if (failure)
		fail(deploys, deploy, failure);
	else if (deploy->awaited.count == 0 && deploy->overtaken_by)
		set_status(deploys, deploy, DEPLOY_SUCCESS, "Overtaken by %.7s, which is deployed",
			   deploy->overtaken_by);
	else if (deploy->awaited.count == 0)
		set_status(deploys, deploy, DEPLOY_SUCCESS, "Deployed%s%s", *stacks ? " to " : "",
			   stacks);
	else if (deploy->status.state != DEPLOY_PENDING)
		set_status(deploys, deploy, DEPLOY_PENDING, UNDER_WAY);
}

static void await_unless_done(struct deploy *deploy, const struct record *record, const char *name,
			      const struct release *wanted)
{
	const char *goal = wanted ? wanted->digest : DEPLOY_REMOVAL, *cause = NULL;

	if (deploy_progress(record, goal, wanted, &cause) != PROGRESS_DONE)
		pairs_set(&deploy->awaited, name, goal);
}

static void find_awaited(const struct ledger *ledger, const struct desired *main,
			 struct deploy *deploy)
{
	list_each (entry, &main->releases)
		await_unless_done(deploy, ledger_record(ledger, entry->key), entry->key,
				  entry->value);
	list_each (entry, ledger_records(ledger))
		if (!map_get(&main->releases, entry->key))
			await_unless_done(deploy, entry->value, entry->key, NULL);
}

/*
 * Leaves room for one more. A commit that the branch has been reset to starts afresh. One of a repo
 * stays for as long as a stack uses it.
 */
static void make_room(struct deploys *deploys, const char *commit)
{
	struct deploy_list *list = &deploys->list;
	size_t kept = 0, pending = 0;

	for (size_t i = list->count; i-- > 0;) {
		struct deploy *deploy = &list->items[i];

		strings_remove(&deploy->skipped, commit);
		if (deploy->status.state == DEPLOY_PENDING && deploy->stacks.count == 0 &&
		    ++pending >= PENDING_MAX)
			set_status(deploys, deploy, DEPLOY_ERROR,
				   "Overtaken by %.7s before it was deployed", commit);
		if (deploy->status.state != DEPLOY_PENDING && deploy->stacks.count == 0)
			pairs_release(&deploy->awaited);
	}
	for (size_t i = 0; i < list->count; i++)
		if ((i + KEPT_MAX <= list->count && list->items[i].stacks.count == 0) ||
		    text_equal(list->items[i].commit, commit))
			codec_release(&codec_deploy, &list->items[i]);
		else
			list->items[kept++] = list->items[i];
	list->count = kept;
}

/* Takes the deploy over. */
static void begin(struct deploys *deploys, struct deploy *deploy, bool has_problems)
{
	make_room(deploys, deploy->commit);
	*list_add(&deploys->list) = *deploy;
	if (deploy->awaited.count == 0 && !has_problems)
		set_status(deploys, latest(deploys), DEPLOY_SUCCESS,
			   "Nothing to deploy: every stack is up to date");
	else
		set_status(deploys, latest(deploys), DEPLOY_PENDING, UNDER_WAY);
}

static void begin_on_main(struct deploys *deploys, const struct desired *main)
{
	const struct ledger *ledger = deploys->sources->ledger;
	struct deploy deploy = { .commit = text_copy(main->revision), .began = clock_now() };

	if (latest(deploys))
		commits_list_skipped(ledger_repo(ledger), latest(deploys)->commit, deploy.commit,
				     &deploy.skipped);
	find_awaited(ledger, main, &deploy);
	begin(deploys, &deploy, main->problems.count > 0);
}

/* NULL if it cannot be opened. It is not kept open, since git deletes the packs that it merges. */
static struct repo *open_mirror(const struct deploys *deploys)
{
	const struct remote *remote = map_get(&deploys->sources->setup->repos, deploys->repo);
	scoped(error) ignored = { 0 };
	struct repo *mirror = NULL;

	return repo_open_own(remote->mirror, &mirror, &ignored) == 0 ? mirror : NULL;
}

static struct deploy *find_own(const struct deploys *deploys, const char *commit)
{
	list_each (deploy, &deploys->list)
		if (text_equal(deploy->commit, commit))
			return deploy;
	return NULL;
}

/* The commits between this one and the last that was deployed from the same ref. */
static void find_skipped_in_repo(const struct deploys *deploys, const char *ref,
				 struct deploy *deploy)
{
	const struct deploy *previous = NULL;

	list_each (earlier, &deploys->list)
		if (strings_contain(&earlier->refs, ref))
			previous = earlier;

	owned(repo) mirror = previous ? open_mirror(deploys) : NULL;

	if (mirror)
		commits_list_skipped(mirror, previous->commit, deploy->commit, &deploy->skipped);
	list_each (other, &deploys->list)
		strings_remove(&deploy->skipped, other->commit);
}

/* A commit that further stacks come to use, as in a promotion, is deployed again. */
static void begin_in_repo(struct deploys *deploys, const char *commit, const struct commit_use *use)
{
	const struct desired *main = tracker_main(deploys->sources->tracker);
	struct deploy *known = find_own(deploys, commit);
	struct deploy deploy = { .began = clock_now() };
	bool spreads = !known;

	list_each (name, &use->stacks)
		spreads = spreads || !strings_contain(&known->stacks, *name);
	if (!spreads)
		return;
	list_each (name, &use->stacks)
		await_unless_done(&deploy, ledger_record(deploys->sources->ledger, *name), *name,
				  map_get(&main->releases, *name));
	if (known && known->status.state == DEPLOY_SUCCESS && deploy.awaited.count == 0)
		return;
	deploy.commit = text_copy(commit);
	strings_extend(&deploy.stacks, &use->stacks);
	if (!known)
		find_skipped_in_repo(deploys, use->refs.items[0], &deploy);
	begin(deploys, &deploy, false);
}

/* `use` is NULL once no stack has the commit. Its `refs` then stay, for the next to find it by. */
static void note_use(struct deploys *deploys, struct deploy *deploy, const struct commit_use *use)
{
	if (use ? strings_equal(&deploy->stacks, &use->stacks) &&
			    strings_equal(&deploy->refs, &use->refs) :
		  deploy->stacks.count == 0)
		return;
	state_file_save(&deploys->file, SAVE_DELAY_MS);
	strings_release(&deploy->stacks);
	if (!use)
		return;
	strings_extend(&deploy->stacks, &use->stacks);
	strings_release(&deploy->refs);
	strings_extend(&deploy->refs, &use->refs);
}

static void read_repo(struct deploys *deploys, const struct desired *main)
{
	struct map uses = { 0 };

	commit_uses_list(main, deploys->repo, &uses);
	list_each (use, &uses)
		begin_in_repo(deploys, use->key, use->value);
	list_each (deploy, &deploys->list)
		note_use(deploys, deploy, map_get(&uses, deploy->commit));
	commit_uses_release(&uses);
}

void deploys_pass(struct deploys *deploys)
{
	const struct desired *main = tracker_main(deploys->sources->tracker);
	const char *reading = tracker_reading_id(deploys->sources->tracker);

	if (!main)
		return;
	if (deploys->repo && !text_equal(deploys->reading, reading)) {
		text_set(&deploys->reading, reading);
		read_repo(deploys, main);
	}
	if (!deploys->repo &&
	    (!latest(deploys) || !text_equal(latest(deploys)->commit, main->revision)))
		begin_on_main(deploys, main);
	list_each (deploy, &deploys->list)
		if (!deploys_is_final(deploys, deploy))
			follow(deploys, deploy);
}

/* Why the stack waits for a person or for room, or NULL if it is on its way. */
static const char *describe_wait(const struct status_sources *sources, const char *name)
{
	owned(json) stack = status_stack(sources, name);
	const char *phase = json_get_text(stack, "phase");

	if (text_equal(phase, phase_name(PHASE_HELD)))
		return "its removal is held until 'paddock confirm'";
	if (text_equal(phase, phase_name(PHASE_WAITING)))
		return "it is waiting for its turn";
	return json_get_flag(stack, "paused") ? "it is paused until 'paddock resume'" : NULL;
}

/* One stack stands for all, so that a commit costs few writes however many it changes. */
static void describe(struct deploys *deploys, struct deploy *deploy)
{
	const struct status_sources *sources = deploys->sources;
	const char *name = deploy->awaited.items[0].key;
	const struct release *wanted = map_get(&tracker_main(sources->tracker)->releases, name);
	const char *wait = describe_wait(sources, name);

	if (wanted && wanted->sources.obstacle)
		set_status(deploys, deploy, DEPLOY_PENDING, "%s: it %s", name,
			   wanted->sources.obstacle);
	else if (wait)
		set_status(deploys, deploy, DEPLOY_PENDING, "%s: %s", name, wait);
	else
		set_status(deploys, deploy, DEPLOY_PENDING, UNDER_WAY);
}

void deploys_describe(struct deploys *deploys)
{
	if (!tracker_main(deploys->sources->tracker))
		return;
	list_each (deploy, &deploys->list)
		if (deploy->status.state == DEPLOY_PENDING && deploy->awaited.count > 0)
			describe(deploys, deploy);
}

const struct deploy_list *deploys_all(const struct deploys *deploys)
{
	return &deploys->list;
}

/* A repo has several branches, and its mirror may be ahead of what the stacks have been given. */
static const struct deploy *find_descendant(const struct deploys *deploys, const char *commit)
{
	owned(repo) mirror = open_mirror(deploys);

	list_each (deploy, &deploys->list) {
		scoped(error) ignored = { 0 };
		bool includes = false;

		if (mirror && deploys_is_current(deploys, deploy) &&
		    repo_is_ancestor(mirror, commit, deploy->commit, &includes, &ignored) == 0 &&
		    includes)
			return deploy;
	}
	return NULL;
}

const struct deploy *deploys_find(const struct deploys *deploys, const char *commit)
{
	list_each (deploy, &deploys->list)
		if (text_equal(deploy->commit, commit) || strings_contain(&deploy->skipped, commit))
			return deploy;
	if (deploys->repo)
		return find_descendant(deploys, commit);
	/* It is too far back to have one of its own, and the latest includes it. */
	return repo_has_object(ledger_repo(deploys->sources->ledger), commit) ? latest(deploys) :
										NULL;
}

void deploys_set_reported(struct deploys *deploys, const struct deploy *deploy)
{
	deploys->list.items[deploy - deploys->list.items].reported = true;
	state_file_save(&deploys->file, SAVE_DELAY_MS);
}

struct deploys *deploys_new(struct loop *loop, const struct status_sources *sources,
			    const char *repo)
{
	struct deploys *deploys = xalloc(sizeof(*deploys));

	deploys->sources = sources;
	deploys->repo = repo;
	state_file_open(&deploys->file, loop_events(loop),
			state_file_path(sources->setup->data_dir, LAYOUT_DEPLOYS, repo),
			&codec_deploy_list, &deploys->list);
	return deploys;
}

void deploys_free(struct deploys *deploys)
{
	state_file_release(&deploys->file);
	codec_release(&codec_deploy_list, &deploys->list);
	free(deploys->reading);
	free(deploys);
}
