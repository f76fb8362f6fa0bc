#include "forge/people.h"

#include "base/text.h"
#include "spec/host/console_config.h"

static const char *const access_names[] = {
	[REPO_ACCESS_NONE] = "none", [REPO_ACCESS_READ] = "read", [REPO_ACCESS_WRITE] = "write"
};

/* -1 if it has none. */
static int access_of(const json_t *person)
{
	const char *name = json_get_text(person, "access");

	return name ? text_index(name, access_names, ARRAY_SIZE(access_names)) : -1;
}

json_t *forge_people_to_json(const struct forge_people *people)
{
	json_t *json = json_array();

	list_each (person, people)
		json_array_append_new(json, json_pack("{sI so ss}", "id", (json_int_t)person->id,
						      "login", json_text(person->login), "access",
						      access_names[person->access]));
	return json;
}

void forge_people_from_json(const json_t *json, struct forge_people *people)
{
	json_each (item, json) {
		int access = access_of(item);

		*list_add(people) = (struct forge_person){ json_get_number(item, "id"),
							   text_copy(json_get_text(item, "login")),
							   access < 0 ? REPO_ACCESS_NONE :
									(enum repo_access)access };
	}
}

void forge_people_release(struct forge_people *people)
{
	list_each (person, people)
		free(person->login);
	free(people->items);
	*people = (struct forge_people){ 0 };
}

bool forge_person_is(const struct forge_person *person, const json_t *account)
{
	return json_get_number(account, "id") == person->id &&
	       text_equal(json_get_text(account, "login"), person->login);
}

bool forge_is_account(const json_t *account)
{
	return json_get_number(account, "id") > 0 && is_login(json_get_text(account, "login"));
}

bool forge_people_are_answered(const json_t *answer, const json_t *asked)
{
	scoped(forge_people) people = { 0 };

	forge_people_from_json(asked, &people);
	for (size_t i = 0; i < people.count; i++) {
		const json_t *item = json_array_get(answer, i);

		if (!forge_person_is(&people.items[i], item) || access_of(item) < 0)
			return false;
	}
	return json_array_size(answer) == people.count;
}
