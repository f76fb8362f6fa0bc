#include "desired/repo_pulls.h"

#include "base/text.h"
#include "desired/pull_refs.h"
#include "spec/stack/sources.h"

void repo_pulls_release(struct repo_pulls *pulls)
{
	strings_release(&pulls->bases);
	repo_pulls_end(pulls);
}

static void add_refs(const struct stack *spec, const char *repo, struct strings *refs)
{
	scoped(sources) sources = { 0 };

	stack_sources(spec, &sources);
	list_each (use, &sources)
		if (text_equal(use->source->repo, repo))
			strings_add_once(refs, use->source->ref);
}

static void find_bases(const struct repo_pulls *pulls, const struct desired *main,
		       struct strings *bases)
{
	const char *repo = pulls->forge->name;

	list_each (entry, &main->releases) {
		const struct stack *spec = ((const struct release *)entry->value)->spec;

		if (spec->children.allowed)
			add_refs(spec, repo, bases);
	}
	/* The parent of a preview may only be invalid, which must not end that preview. */
	if (main->problems.count > 0)
		list_each (entry, ledger_records(pulls->context->ledger)) {
			const struct release *release =
				((const struct record *)entry->value)->release;

			if (text_equal(release->terms.origin.repo, repo))
				add_refs(release->spec, repo, bases);
		}
	strings_sort(bases);
}

bool repo_pulls_follow(struct repo_pulls *pulls, const struct desired *main)
{
	scoped(strings) bases = { 0 };

	if (!pulls->forge->is_duplicate)
		find_bases(pulls, main, &bases);
	if (pulls->knows_bases && strings_equal(&bases, &pulls->bases))
		return false;
	strings_release(&pulls->bases);
	strings_extend(&pulls->bases, &bases);
	pulls->knows_bases = true;
	pulls->due = bases.count > 0;
	pulls->listing = pulls->is_current = false;
	repo_forge_set_trouble(pulls->forge, TROUBLE_FORGE, NULL);
	repo_forge_set_trouble(pulls->forge, TROUBLE_HEAD, NULL);
	return true;
}

/* A key starts with this, so that no forge can name a pull request of another repository. */
static char *key_prefix(const struct repo_pulls *pulls)
{
	return text_format("%s/", pulls->forge->name);
}

/* The pull requests with previews, which the forge must not leave out by accident. */
static json_t *list_known(const struct repo_pulls *pulls)
{
	owned(char) prefix = key_prefix(pulls);
	json_t *known = json_object();

	list_each (entry, ledger_records(pulls->context->ledger)) {
		const struct origin *origin =
			&((struct record *)entry->value)->release->terms.origin;
		const char *key = origin->number ? text_after(origin->key, prefix) : NULL;

		if (key)
			json_object_set_new(known, key, json_integer(origin->number));
	}
	return known;
}

json_t *repo_pulls_begin(struct repo_pulls *pulls)
{
	pulls->is_current = true;
	pulls->listing = pulls->bases.count > 0;
	if (!pulls->listing || !pulls->forge->queue)
		return NULL;
	return json_pack("{so so}", "branches", json_from_strings(&pulls->bases), "known",
			 list_known(pulls));
}

/* The previews stay as they are. */
static void give_up(struct repo_pulls *pulls, struct error *failure)
{
	pulls->listing = false;
	error_wrap(failure, "cannot list the pull requests");
	repo_forge_set_trouble(pulls->forge, TROUBLE_FORGE, failure);
}

void repo_pulls_take_answer(struct repo_pulls *pulls, const json_t *answer, struct error *failure)
{
	const char *problem = json_get_text(answer, "problem");
	scoped(error) err = { 0 };

	if (!pulls->listing)
		return;
	if (failure || pulls_from_json(json_object_get(answer, "pulls"), &pulls->open, &err) < 0) {
		give_up(pulls, failure ? failure : &err);
		return;
	}
	if (problem)
		error_set(&err, FAULT_TRANSIENT, "%s", problem);
	repo_forge_set_trouble(pulls->forge, TROUBLE_FORGE, problem ? &err : NULL);
}

static int read_mirror(struct repo_pulls *pulls, struct error *err)
{
	owned(char) prefix = key_prefix(pulls);
	owned(repo) mirror = NULL;

	if (repo_open_own(pulls->forge->remote->mirror, &mirror, err) < 0 ||
	    pull_refs_prune(mirror, &pulls->open, err) < 0)
		return -1;
	if (!pulls->forge->queue && pull_refs_list_repo_branches(mirror, &pulls->open, err) < 0)
		return -1;
	list_each (pull, &pulls->open) {
		text_move(&pull->key, text_format("%s%s", prefix, pull->key));
		text_set(&pull->repo, pulls->forge->name);
		if (pull->number && !repo_has_object(mirror, pull->head))
			pull_copy(list_add(&pulls->lacking), pull);
	}
	return 0;
}

void repo_pulls_read_mirror(struct repo_pulls *pulls)
{
	scoped(error) err = { 0 };

	if (pulls->listing && read_mirror(pulls, &err) < 0)
		give_up(pulls, &err);
	else if (!pulls->forge->queue)
		repo_forge_set_trouble(pulls->forge, TROUBLE_FORGE, NULL);
}

void repo_pulls_end(struct repo_pulls *pulls)
{
	pulls->due = pulls->due && !pulls->is_current;
	pulls->listing = false;
	pulls_release(&pulls->open);
	pulls_release(&pulls->lacking);
}
