#include "forge/github/members.h"

#include "base/text.h"
#include "forge/client/call.h"

/* A 404 means "no" here, and is no failure. */
static int ask_about(struct forge *forge, const struct forge_person *person, const char *below,
		     json_t **result, bool *found, struct error *err)
{
	owned(char) path = text_format("collaborators/%s%s", person->login, below);
	scoped(call) call = { .path = path };

	*found = call_make(forge, &call, err) == 0;
	if (!*found && call.reply.status != HTTP_NOT_FOUND)
		return -1;
	error_release(err);
	*result = take(call.result);
	return 0;
}

static int find_one(struct forge *forge, bool is_private, struct forge_person *person,
		    struct error *err)
{
	owned(json) level = NULL;
	owned(json) nothing = NULL;
	bool found = false;

	if (ask_about(forge, person, "/permission", &level, &found, err) < 0)
		return -1;

	/* This member has "write" for the role maintain too, and "read" for triage. */
	const char *permission = json_get_text(level, "permission");

	if (found && !permission)
		return error_set(err, FAULT_TRANSIENT, "the forge's answer names no permission");
	if (!forge_person_is(person, json_object_get(level, "user")))
		return 0;
	if (text_equal(permission, "write") || text_equal(permission, "admin"))
		person->access = REPO_ACCESS_WRITE;
	if (!text_equal(permission, "read"))
		return 0;
	/* Anyone may read a public repository. Members of its teams count as collaborators. */
	if (!is_private && ask_about(forge, person, "", &nothing, &found, err) < 0)
		return -1;
	person->access = found ? REPO_ACCESS_READ : REPO_ACCESS_NONE;
	return 0;
}

int github_find_access(struct forge *forge, struct forge_people *people, struct error *err)
{
	/* This fails if the App has lost the repository, so a later 404 is about the person. */
	scoped(call) repository = { .path = "" };

	if (call_make(forge, &repository, err) < 0)
		return -1;

	/* The flag `private` is also true of an internal one, which a whole enterprise may read. */
	bool is_private = text_equal(json_get_text(repository.result, "visibility"), "private");

	list_each (person, people)
		if (find_one(forge, is_private, person, err) < 0)
			return -1;
	return 0;
}
