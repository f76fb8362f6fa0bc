#include "source/proposal.h"

#include "base/text.h"
#include "git/ancestry.h"
#include "git/merge.h"
#include "model/record.h"
#include "source/incumbents.h"
#include "source/preview_retain.h"
#include "source/repo_proposal.h"
#include "spec/stack/sources.h"

static void find_records(struct previewer *previewer)
{
	list_each (entry, previewer->query->records) {
		struct record *record = entry->value;
		const struct origin *origin = &record->release->terms.origin;

		if (origin->kind == ORIGIN_PULL &&
		    text_equal(origin->key, previewer->query->pull->key))
			map_put(&previewer->records, entry->key, record);
	}
}

static void add_directories(const struct release *release, struct pairs *directories)
{
	list_each (source, &release->sources.ids)
		if (source_key_is_path(source->key))
			pairs_set(directories, source->key, "");
}

/* Whether it touches the specs or any source. Most do not, and then nothing more is read. */
static int is_relevant(const struct previewer *previewer, const char *base, bool *answer,
		       struct error *err)
{
	const struct proposal_query *query = previewer->query;
	scoped(pairs) directories = { 0 };

	pairs_set(&directories, query->config->path, "");
	list_each (entry, &query->main->releases)
		add_directories(entry->value, &directories);
	list_each (entry, &previewer->records)
		add_directories(((const struct record *)entry->value)->release, &directories);
	return repo_differs_in(previewer->repo, base, query->pull->head, &directories, answer, err);
}

static int read_merged(struct repo *repo, const struct proposal_query *query, const char *base,
		       struct desired **out, struct error *err)
{
	scoped(pairs) incumbents = { 0 };
	scoped(pairs) followed = { 0 };
	scoped(merge) merge = { 0 };
	struct source_query reading = { query->pull->head, query->config->path,
					&incumbents,	   &query->config->limits,
					query->cache,	   .pins = &followed };

	sources_list_followed(query->main, &followed);
	incumbents_add_all(&incumbents, &query->main->releases);
	if (text_equal(base, query->main->revision))
		return source_read_commit(repo, &reading, out, err);
	if (repo_merge(repo, query->main->revision, query->pull->head, &merge, err) < 0)
		return -1;
	reading.commit = merge.commit;
	return merge.commit ? source_read_commit(merge.repo, &reading, out, err) : 0;
}

/* The line is not compared, because any edit above a problem moves it. */
static bool is_among(const struct problem *problem, const struct problems *known)
{
	list_each (other, known)
		if (text_equal(other->file, problem->file) &&
		    text_equal(other->message, problem->message))
			return true;
	return false;
}

static void add_new_problems(struct problems *into, const struct problems *found,
			     const struct problems *known)
{
	list_each (problem, found)
		if (!is_among(problem, known))
			problems_extend(into, &(struct problems){ problem, 1 });
}

/*
 * Whether the file of a running preview is invalid at the head. The mistake may have been merged
 * in from the main branch, so the preview must not be taken as withdrawn.
 */
static bool hides_a_preview(const struct previewer *previewer, const struct spec_files *head)
{
	list_each (entry, &previewer->records) {
		const struct record *record = entry->value;
		const struct spec_file *file = map_get(&head->by_path, record->release->file);

		if (file && file->problems.count > 0)
			return true;
	}
	return false;
}

static int add_previews(const struct previewer *previewer, const struct changes *changes,
			struct error *err)
{
	struct proposal *proposal = previewer->proposal;
	scoped(problems) too_large = { 0 };

	if (!previewer->query->pull->may_run) {
		if (changes->count > 0)
			previews_note_unapproved(previewer);
		return 0;
	}
	proposal->partial = hides_a_preview(previewer, &changes->head);
	if (previews_add(previewer, changes, &too_large, err) < 0)
		return -1;
	if (changes->problems.count > 0 || too_large.count > 0) {
		strings_add(&proposal->notes,
			    "no preview is started or updated while a spec is invalid");
		proposal->partial = true;
	}
	add_new_problems(&proposal->problems, &too_large, &proposal->problems);
	if (proposal->partial)
		preview_retain(previewer);
	return 0;
}

static int read_relevant(const struct previewer *previewer, const char *base, struct error *err)
{
	const struct proposal_query *query = previewer->query;
	const struct source_query head = { query->pull->head, query->config->path,
					   .cache = query->cache };
	struct proposal *proposal = previewer->proposal;
	scoped(changes) changes = { 0 };

	if (changes_read(previewer->repo, &head, base, &changes, err) < 0 ||
	    read_merged(previewer->repo, query, base, &proposal->merged, err) < 0)
		return -1;
	add_new_problems(&proposal->problems,
			 proposal->merged ? &proposal->merged->problems : &changes.problems,
			 &query->main->problems);
	return add_previews(previewer, &changes, err);
}

static int read_head(const struct previewer *previewer, struct error *err)
{
	const struct proposal_query *query = previewer->query;
	struct proposal *proposal = previewer->proposal;
	owned(char) base = NULL;
	bool relevant = false;

	if (repo_merge_base(previewer->repo, query->main->revision, query->pull->head, &base, err) <
	    0)
		return -1;
	if (!base) {
		strings_add(&proposal->notes, "it has no history in common with the main branch");
		return 0;
	}
	if (is_relevant(previewer, base, &relevant, err) < 0)
		return -1;
	if (relevant)
		return read_relevant(previewer, base, err);
	proposal->merged = desired_copy(query->main);
	return 0;
}

int proposal_read(struct repo *repo, const struct proposal_query *query, struct proposal *proposal,
		  struct error *err)
{
	scoped(previewer) previewer = { repo, query, .proposal = proposal };

	find_records(&previewer);
	if ((query->pull->repo ? repo_proposal_read(&previewer, err) :
				 read_head(&previewer, err)) == 0)
		return 0;
	proposal_release(proposal);
	proposal->partial = query->pull->may_run;
	if (proposal->partial)
		preview_retain(&previewer);
	return -1;
}
