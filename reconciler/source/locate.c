#include "source/locate.h"

#include "base/digest.h"
#include "base/text.h"
#include "git/mirrors.h"
#include "git/source_tree.h"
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

static int choose_commit(const struct locator *locator, struct repo *mirror,
			 const struct source *source, struct release_sources *found,
			 const char **commit, struct error *err)
{
	owned(char) key = ref_key(source->repo, source->ref);
	const char *pinned = locator->pins ? pairs_get(locator->pins, key) : NULL;
	scoped(mirror_head) head = { 0 };

	/* A fetch may move the ref meanwhile, and all sources of a stack must agree on it. */
	if (!pairs_get(&found->commits, key)) {
		if (!pinned && (mirror_find_head(mirror, source->ref, &head, err) < 0 ||
				check_signature(locator->checks, source, &head, err) < 0))
			return -1;
		pairs_set(&found->commits, key, pinned ? pinned : head.commit);
	}
	*commit = pairs_get(&found->commits, key);
	return 0;
}

static int add_id(struct repo *repo, const struct repo_source *directory,
		  const struct source *source, struct release_sources *found, struct error *err)
{
	owned(char) key = source_key(source);
	owned(char) id = NULL;

	if (repo_source_id(repo, directory, &id, err) < 0)
		return -1;
	pairs_set(&found->ids, key, id);
	return 0;
}

static int locate_in_mirror(const struct locator *locator, const struct source *source,
			    struct release_sources *found, struct error *err)
{
	struct repo_source directory = { .directory = source->path };
	struct repo *mirror = NULL;

	if (mirror_open(locator->repo, source->repo, &mirror, err) < 0 ||
	    choose_commit(locator, mirror, source, found, &directory.commit, err) < 0)
		return -1;
	return add_id(mirror, &directory, source, found, err);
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
	const struct repo_source own = { locator->commit, source->path, locator->spec_directory };
	scoped(error) failure = { 0 };

	if (!source->repo)
		return add_id(locator->repo, &own, source, found, err);
	if (!locator->limits)
		source_locate_by_name(source, found);
	else if (!strings_contain(&locator->limits->repos, source->repo))
		return refuse_unknown_repo(&locator->limits->repos, source->repo, err);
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

void sources_list_followed(const struct desired *desired, struct pairs *pins)
{
	list_each (entry, &desired->releases)
		pairs_extend(pins, &((const struct release *)entry->value)->sources.commits);
}

static void list_repos(const struct stack *spec, const struct release_sources *found,
		       struct strings *repos)
{
	stack_source_repos(spec, repos);
	if (!found)
		return;
	list_each (commit, &found->commits) {
		owned(char) repo = ref_key_repo(commit->key);

		strings_add(repos, repo);
	}
}

int sources_check_repos(const struct stack *child, const struct release_sources *found,
			const struct release *parent, const struct children *allowed,
			struct error *err)
{
	scoped(strings) limit = { 0 };
	scoped(strings) asked = { 0 };

	strings_extend(&limit, &allowed->repos);
	if (parent)
		list_repos(parent->spec, &parent->sources, &limit);
	list_repos(child, found, &asked);
	list_each (repo, &asked) {
		if (strings_contain(&limit, *repo))
			continue;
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
