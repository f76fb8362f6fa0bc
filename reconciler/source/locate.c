#include "source/locate.h"

#include "base/digest.h"
#include "base/text.h"
#include "git/mirrors.h"
#include "git/source_tree.h"
#include "source/submodules.h"
#include "spec/stack/sources.h"

static int check_signature(struct signature_checks *checks, const struct source *source,
			   const struct mirror_head *head, struct error *err)
{
	/* A whole id in a spec is as good as the signature on that spec's commit. */
	if (!checks || text_equal(source->ref, head->commit))
		return 0;

	const char *verdict = pairs_get(&checks->verdicts, head->object);

	if (!verdict)
		pairs_set(&checks->wanted, head->object, source->repo);
	else if (!*verdict)
		return 0;
	return error_set(err, FAULT_DENIED, "its head, %.7s, %s", head->commit,
			 verdict ? verdict : "has a signature that is yet to be checked");
}

/* An empty pin means that the main branch's stacks have been refused that ref. */
static int find_head(const struct locator *locator, struct repo *mirror,
		     const struct source *source, const char *pinned, struct mirror_head *head,
		     struct error *err)
{
	if (pinned && *pinned) {
		head->commit = text_copy(pinned);
		return 0;
	}
	if (mirror_find_head(mirror, source->ref, head, err) < 0)
		return -1;
	if (pinned)
		return error_set(err, FAULT_DENIED, "its head, %.7s, is not followed",
				 head->commit);
	return check_signature(locator->checks, source, head, err);
}

static int choose_commit(const struct locator *locator, struct repo *mirror,
			 const struct source *source, struct release_sources *found,
			 const char **commit, struct error *err)
{
	owned(char) key = ref_key(source->repo, source->ref);
	const char *pinned = locator->pins ? pairs_get(locator->pins, key) : NULL;
	scoped(mirror_head) head = { 0 };

	/* A fetch may move the ref meanwhile, and all sources of a stack must agree on it. */
	if (!pairs_get(&found->commits, key)) {
		if (find_head(locator, mirror, source, pinned, &head, err) < 0)
			return -1;
		pairs_set(&found->commits, key, head.commit);
	}
	*commit = pairs_get(&found->commits, key);
	return 0;
}

/* The search for the submodules of one source. */
struct search {
	const struct locator *locator;
	struct release_sources *found;
	bool has_left_own_commit; /* so a failure is an obstacle, and not the spec's fault */
};

static bool is_known_commit(const struct pairs *commits, const char *key, const char *commit)
{
	return commits && text_equal(pairs_get(commits, key), commit);
}

/* The commit is noted only once it has passed, since what is noted becomes a pin for others. */
static int find_submodule(void *context, const struct submodule *submodule, struct repo **mirror,
			  char **name, struct error *err)
{
	struct search *search = context;
	const struct locator *locator = search->locator;
	const char *repo = NULL, *commit = submodule->commit;

	if (submodule_select_repo(locator->limits, submodule, &repo, err) < 0)
		return -1;
	if (!repo)
		return 0;

	owned(char) key = ref_key(repo, commit);
	bool has_passed = is_known_commit(&search->found->commits, key, commit) ||
			  is_known_commit(locator->pins, key, commit);

	search->has_left_own_commit = true;
	if (mirror_open(locator->repo, repo, mirror, err) < 0 ||
	    (!has_passed && mirror_require_commit(*mirror, commit, err) < 0)) {
		if (!search->found->obstacle)
			text_set(&search->found->awaited, repo);
		return error_wrap(err, "repo '%s'", repo);
	}
	pairs_set(&search->found->commits, key, commit);
	*name = text_copy(repo);
	return 0;
}

static int add_id(struct search *search, struct repo *repo, struct repo_source directory,
		  const struct source *source, struct error *err)
{
	owned(char) key = source_key(source);
	owned(char) id = NULL;

	if (search->locator->limits)
		directory.submodules = (struct submodule_finder){ find_submodule, search };
	if (repo_source_id(repo, &directory, &id, err) < 0)
		return -1;
	pairs_set(&search->found->ids, key, id);
	return 0;
}

static int locate_in_mirror(const struct locator *locator, const struct source *source,
			    struct release_sources *found, struct error *err)
{
	struct repo_source directory = { .directory = source->path, .repo = source->repo };
	struct repo *mirror = NULL;

	if (mirror_open(locator->repo, source->repo, &mirror, err) < 0 ||
	    choose_commit(locator, mirror, source, found, &directory.commit, err) < 0)
		return -1;
	return add_id(&(struct search){ locator, found }, mirror, directory, source, err);
}

static int check_listed(void *limits, const struct submodule *submodule,
			struct repo **mirror UNUSED, char **name UNUSED, struct error *err)
{
	const char *repo = NULL;

	return limits ? submodule_select_repo(limits, submodule, &repo, err) : 0;
}

static int validate(const struct locator *locator, struct repo_source directory, struct error *err)
{
	const struct source_validation *validation = locator->validation;
	scoped(source_contents) contents = { 0 };

	directory.submodules = (struct submodule_finder){ check_listed,
							  (void *)validation->limits };
	return repo_source_check(locator->repo, &directory, validation->depth, &contents, err);
}

static int locate_in_own_commit(const struct locator *locator, const struct source *source,
				struct release_sources *found, struct error *err)
{
	const struct repo_source own = { locator->commit, source->path, locator->spec_directory };
	struct search search = { locator, found };

	if (add_id(&search, locator->repo, own, source, err) == 0)
		return locator->validation ? validate(locator, own, err) : 0;
	if (!search.has_left_own_commit)
		return -1;
	if (!found->obstacle)
		found->obstacle = text_format("cannot use source '%s': %s", source->path,
					      err->text);
	error_release(err);
	return 0;
}

static int refuse_unknown_repo(const struct strings *repos, const char *name, struct error *err)
{
	const char *closest = text_closest(name, (const char *const *)repos->items, repos->count);

	error_set(err, FAULT_INPUT, "the host's 'repos' has no '%s'", name);
	return closest ? error_hint(err, "did you mean '%s'?", closest) : -1;
}

void source_locate_by_name(const struct source *source, struct release_sources *found)
{
	owned(char) key = source_key(source);
	owned(char) id = digest_text(key);

	pairs_set(&found->ids, key, id);
}

int source_locate(const struct locator *locator, const struct source *source,
		  struct release_sources *found, struct error *err)
{
	const struct host_limits *host = locator->validation ? locator->validation->limits :
							       locator->limits;
	scoped(error) failure = { 0 };

	if (!source->repo)
		return locate_in_own_commit(locator, source, found, err);
	if (host && !strings_contain(&host->repos, source->repo))
		return refuse_unknown_repo(&host->repos, source->repo, err);
	if (!locator->limits)
		source_locate_by_name(source, found);
	else if (locate_in_mirror(locator, source, found, &failure) < 0 && !found->obstacle)
		found->obstacle = text_format("cannot use %s@%s: %s", source->repo, source->ref,
					      failure.text);
	return 0;
}

int sources_locate(const struct locator *locator, const struct stack *stack,
		   struct release_sources *found, struct error *err)
{
	scoped(sources) sources = { 0 };

	stack_sources(stack, &sources);
	list_each (use, &sources) {
		owned(char) name = source_describe(use->source);

		if (source_locate(locator, use->source, found, err) < 0)
			return error_wrap(err, "cannot use source %s", name);
	}
	return 0;
}

static void add_refused_refs(const struct stack *spec, struct pairs *pins)
{
	scoped(sources) sources = { 0 };

	stack_sources(spec, &sources);
	list_each (use, &sources) {
		const struct source *source = use->source;
		owned(char) key = source->repo ? ref_key(source->repo, source->ref) : NULL;

		if (key && !pairs_get(pins, key))
			pairs_set(pins, key, "");
	}
}

void sources_list_followed(const struct desired *desired, struct pairs *pins)
{
	list_each (entry, &desired->releases) {
		const struct release *release = entry->value;

		pairs_extend(pins, &release->sources.commits);
		if (release->sources.obstacle)
			add_refused_refs(release->spec, pins);
	}
}

void sources_list_repos(const struct stack *spec, const struct release_sources *found,
			struct strings *repos)
{
	stack_source_repos(spec, repos);
	if (!found)
		return;
	list_each (commit, &found->commits) {
		owned(char) repo = ref_key_repo(commit->key);

		strings_add(repos, repo);
	}
	if (found->awaited)
		strings_add(repos, found->awaited);
}

int sources_check_repos(const struct stack *child, const struct release_sources *found,
			const struct release *parent, const struct children *allowed,
			struct error *err)
{
	scoped(strings) limit = { 0 };
	scoped(strings) asked = { 0 };

	strings_extend(&limit, &allowed->repos);
	if (parent)
		sources_list_repos(parent->spec, &parent->sources, &limit);
	sources_list_repos(child, found, &asked);
	list_each (repo, &asked) {
		if (strings_contain(&limit, *repo))
			continue;
		if (parent && parent->sources.obstacle)
			return error_set(
				err, FAULT_TRANSIENT,
				"it is not known whether parent '%s' uses repo '%s', since "
				"it %s",
				parent->spec->name, *repo, parent->sources.obstacle);
		if (parent)
			return error_set(err, FAULT_INPUT,
					 "parent '%s' neither uses repo '%s' nor lists it in "
					 "'children.repos'",
					 parent->spec->name, *repo);
		return error_set(err, FAULT_INPUT, "the host's 'children.repos' does not list '%s'",
				 *repo);
	}
	return 0;
}

void signature_checks_release(struct signature_checks *checks)
{
	pairs_release(&checks->verdicts);
	pairs_release(&checks->wanted);
}
