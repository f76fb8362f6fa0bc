/* Accounts on a forge and their access to the repository, as paddock-forge reports them. */
#pragma once

#include "base/json.h"

/* What everyone may do with a public repository counts as no access. */
enum repo_access { REPO_ACCESS_NONE, REPO_ACCESS_READ, REPO_ACCESS_WRITE };

struct forge_person {
	int64_t id;
	char *login;
	enum repo_access access; /* none, too, if that id and that login no longer go together */
};

struct forge_people {
	struct forge_person *items;
	size_t count;
};

/* [{id, login, access}] */
json_t *forge_people_to_json(const struct forge_people *people);
void forge_people_from_json(const json_t *json, struct forge_people *people);
void forge_people_release(struct forge_people *people);

/* Whether the object's `id` and `login` are the person's. A forge describes an account so too. */
bool forge_person_is(const struct forge_person *person, const json_t *account);

/* Whether the object has an id, and a login that is safe in a URL, a log and a trailer. */
bool forge_is_account(const json_t *account);
/* Whether the answer has an access for exactly the people who were asked about, in their order. */
bool forge_people_are_answered(const json_t *answer, const json_t *asked);
