#include "git/mirrors.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "git/library.h"

#define BRANCHES "refs/heads/"
#define TAGS "refs/tags/"
#define MIRROR_IS_EMPTY "nothing has been fetched from that repo yet"

enum { ABBREVIATION_MIN = 7 };

char *mirror_path(const char *repository, const char *name)
{
	return name ? text_format("%s/" MIRRORS_DIRECTORY "/%s.git", repository, name) :
		      text_copy(repository);
}

int mirror_prepare(const char *path, struct error *err)
{
	owned(char) all = path_parent(path);

	/* The reconciler's repository keeps out everyone but the readers. */
	return directory_make(all, 0755, err) < 0 ? -1 : repo_prepare(path, 0755, err);
}

bool mirror_has_branches(const char *path)
{
	owned(char) directory = text_format("%s/" BRANCHES, path);
	scoped(strings) names = { 0 };
	scoped(error) ignored = { 0 };

	/* Nothing packs a mirror's refs. */
	return directory_list(directory, &names, &ignored) == 0 && names.count > 0;
}

int mirror_open(struct repo *repo, const char *name, struct repo **out, struct error *err)
{
	*out = name ? map_get(&repo->mirrors, name) : repo;
	if (!name || *out)
		return 0;

	owned(char) path = mirror_path(git_repository_path(repo->git), name);

	if (repo_open_own(path, out, err) < 0)
		return err->kind == FAULT_MISSING ? error_set(err, FAULT_MISSING, MIRROR_IS_EMPTY) :
						    -1;
	map_put(&repo->mirrors, name, *out);
	return 0;
}

static int get_ref(struct repo *mirror, const char *prefix, const char *name, char **id,
		   struct error *err)
{
	owned(char) ref = text_format("%s%s", prefix, name);

	return repo_get_ref(mirror, ref, id, err);
}

static int refuse_unreachable(const char *commit, struct error *err)
{
	return error_set(err, FAULT_MISSING, "no branch or tag has commit %.7s", commit);
}

/*
 * A mirror also has the heads of pull requests, which anyone can open. Naming such a commit must
 * not pass for naming one of the repository's own.
 */
static int check_reachable(struct repo *mirror, const char *commit, struct error *err)
{
	owned(git_revwalk) walk = NULL;
	git_oid id;

	if (id_parse(commit, &id, err) < 0)
		return -1;
	if (git_revwalk_new(&walk, mirror->git) < 0 || git_revwalk_push(walk, &id) < 0 ||
	    git_revwalk_hide_glob(walk, BRANCHES "*") < 0 ||
	    git_revwalk_hide_glob(walk, TAGS "*") < 0)
		return error_git(err, "cannot walk the history");

	int code = git_revwalk_next(&id, walk);

	if (code == 0)
		return refuse_unreachable(commit, err);
	return code == GIT_ITEROVER ? 0 : error_git(err, "cannot walk the history");
}

int mirror_require_commit(struct repo *mirror, const char *commit, struct error *err)
{
	owned(git_commit) found = NULL;

	if (commit_load(mirror, commit, &found, err) == 0)
		return check_reachable(mirror, commit, err);
	return err->kind == FAULT_MISSING ? refuse_unreachable(commit, err) : -1;
}

static int refuse_unknown(struct repo *mirror, struct error *err)
{
	scoped(pairs) branches = { 0 };

	if (repo_list_refs(mirror, BRANCHES, &branches, err) < 0)
		return -1;
	return error_set(err, FAULT_MISSING,
			 branches.count > 0 ? "there is no such branch, tag or commit" :
					      MIRROR_IS_EMPTY);
}

static int find_commit(struct repo *mirror, const char *ref, char **commit, struct error *err)
{
	owned(git_commit) found = NULL;
	size_t length = strlen(ref);
	git_oid prefix;
	int code = text_is_hex(ref) && length >= ABBREVIATION_MIN &&
				   git_oid_fromstrn(&prefix, ref, length) == 0 ?
			   git_commit_lookup_prefix(&found, mirror->git, &prefix, length) :
			   GIT_ENOTFOUND;

	if (code == GIT_ENOTFOUND)
		return refuse_unknown(mirror, err);
	if (code == GIT_EAMBIGUOUS)
		return error_set(err, FAULT_INPUT, "the ids of several objects start like that");
	if (code < 0)
		return error_git(err, "cannot read the commit");
	*commit = id_format(git_commit_id(found));
	return check_reachable(mirror, *commit, err);
}

int mirror_find_head(struct repo *mirror, const char *ref, struct mirror_head *head,
		     struct error *err)
{
	owned(char) branch = NULL;
	owned(char) tag = NULL;

	/* A whole id always means the commit, even if someone has given a branch that name. */
	if (!text_is_hex(ref) || strlen(ref) != GIT_OID_HEXSZ) {
		if (get_ref(mirror, BRANCHES, ref, &branch, err) < 0 ||
		    get_ref(mirror, TAGS, ref, &tag, err) < 0)
			return -1;
	}
	/* Whoever may push tags must not be able to replace a protected branch, or the reverse. */
	if (branch && tag)
		return error_set(err, FAULT_INPUT, "both a branch and a tag have that name");
	head->object = branch ? take(branch) : take(tag);
	if (!head->object && find_commit(mirror, ref, &head->object, err) < 0)
		return -1;
	return repo_resolve(mirror, head->object, &head->commit, err);
}

void mirror_head_release(struct mirror_head *head)
{
	text_set(&head->object, NULL);
	text_set(&head->commit, NULL);
}
