/*
 * Gitea has a call for a user's permission, but it will not do: only a repository's administrators
 * may make it, it says "read" of every account if the repository is public, and it leaves out what
 * a team may do with the code. So this goes by lists that Paddock's own user may read:
 *
 *	collaborators	those who were added one by one, whatever their permission;
 *	assignees	the owner, the collaborators who may write, and the members of teams;
 *	teams		what each of an organization's teams may do here, but not who is in it.
 *
 * Without teams, every assignee may write. With teams, an assignee has at least the access of the
 * team that has least, and gets more only if Gitea lets Paddock's user see that they have it.
 */
#include "forge/gitea/members.h"

#include <inttypes.h>

#include "base/text.h"
#include "forge/client/pages.h"

static enum repo_access access_named(const char *permission)
{
	static const char *const writing[] = { "write", "admin", "owner" };

	if (permission && text_index(permission, writing, ARRAY_SIZE(writing)) >= 0)
		return REPO_ACCESS_WRITE;
	return text_equal(permission, "read") ? REPO_ACCESS_READ : REPO_ACCESS_NONE;
}

/* Only the code counts: a team may have no more than the issues or the wiki. */
static enum repo_access access_of_team(const json_t *team)
{
	const char *overall = json_get_text(team, "permission");

	if (text_equal(overall, "owner") || text_equal(overall, "admin"))
		return REPO_ACCESS_WRITE;
	return access_named(json_get_text(json_object_get(team, "units_map"), "repo.code"));
}

static enum repo_access least_access(const json_t *teams)
{
	enum repo_access least = REPO_ACCESS_WRITE;

	json_each (team, teams)
		least = MIN(least, access_of_team(team));
	return least;
}

static bool is_listed(const struct forge_person *person, const json_t *accounts)
{
	json_each (account, accounts)
		if (forge_person_is(person, account))
			return true;
	return false;
}

/* Gives NULL for a repository that is no organization's. */
static int read_teams(struct forge *forge, json_t **teams, struct error *err)
{
	scoped(call) call = { .path = "teams" };

	if (call_make(forge, &call, err) < 0) {
		if (call.reply.status != HTTP_METHOD_NOT_ALLOWED)
			return -1;
		error_release(err);
		return 0;
	}
	if (!json_is_array(call.result))
		return error_set(err, FAULT_TRANSIENT,
				 "the forge's answer for teams is not a list");
	*teams = take(call.result);
	return 0;
}

/* Gives NULL if Gitea says no, or will not tell Paddock's user. */
static int ask_if_allowed(struct forge *forge, const char *path, json_t **result, struct error *err)
{
	scoped(call) call = { .path = path };

	if (call_make(forge, &call, err) == 0) {
		*result = take(call.result);
		return 0;
	}
	if (call.reply.status != HTTP_FORBIDDEN && call.reply.status != HTTP_NOT_FOUND)
		return -1;
	error_release(err);
	return 0;
}

/* Gitea tells only the team's own members and the organization's owners. */
static int look_in_team(struct forge *forge, const json_t *team, struct forge_person *person,
			struct error *err)
{
	owned(char) path = text_format("/teams/%" PRId64 "/members/%s", json_get_number(team, "id"),
				       person->login);
	owned(json) member = NULL;

	if (ask_if_allowed(forge, path, &member, err) < 0)
		return -1;
	if (forge_person_is(person, member))
		person->access = access_of_team(team);
	return 0;
}

static int look_for_more(struct forge *forge, const json_t *teams, struct forge_person *person,
			 struct error *err)
{
	owned(char) path = text_format("collaborators/%s/permission", person->login);
	owned(json) level = NULL;

	if (ask_if_allowed(forge, path, &level, err) < 0)
		return -1;
	if (access_named(json_get_text(level, "permission")) == REPO_ACCESS_WRITE &&
	    forge_person_is(person, json_object_get(level, "user")))
		person->access = REPO_ACCESS_WRITE;
	json_each (team, teams)
		if (access_of_team(team) > person->access &&
		    look_in_team(forge, team, person, err) < 0)
			return -1;
	return 0;
}

int gitea_find_access(struct forge *forge, struct forge_people *people, struct error *err)
{
	owned(json) collaborators = NULL;
	owned(json) assignees = NULL;
	owned(json) teams = NULL;

	if (pages_read(forge, &(struct paging){ "collaborators" }, &collaborators, err) < 0 ||
	    pages_read(forge, &(struct paging){ "assignees" }, &assignees, err) < 0 ||
	    read_teams(forge, &teams, err) < 0)
		return -1;
	list_each (person, people) {
		if (is_listed(person, collaborators))
			person->access = REPO_ACCESS_READ;
		if (!is_listed(person, assignees))
			continue;
		person->access = MAX(person->access, least_access(teams));
		if (person->access != REPO_ACCESS_WRITE &&
		    look_for_more(forge, teams, person, err) < 0)
			return -1;
	}
	return 0;
}
