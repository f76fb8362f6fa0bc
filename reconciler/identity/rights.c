#include "identity/rights.h"

#include "base/text.h"

static const char *const role_names[] = { [ROLE_AGENT] = "agent",
					  [ROLE_DEVELOPER] = "developer",
					  [ROLE_VIEWER] = "viewer",
					  [ROLE_ADMIN] = "admin" };

void rights_copy(struct rights *copy, const struct rights *rights)
{
	*copy = (struct rights){ rights->role };
	strings_extend(&copy->parents, &rights->parents);
	strings_extend(&copy->workflows, &rights->workflows);
}

void rights_release(struct rights *rights)
{
	strings_release(&rights->parents);
	strings_release(&rights->workflows);
}

/* `admin: true` is short for `role: admin`. */
static int read_role(const json_t *object, enum role *role, struct error *err)
{
	const char *name = json_get_text(object, "role");
	bool admin = json_get_flag(object, "admin");
	int index = name  ? text_index(name, role_names, ARRAY_SIZE(role_names)) :
		    admin ? ROLE_ADMIN :
			    ROLE_AGENT;

	if (index < 0) {
		error_set(err, FAULT_USAGE, "there is no role '%.60s'", name);
		return error_hint(err, "the roles are viewer, agent, developer and admin");
	}
	if (admin && index != ROLE_ADMIN)
		return error_set(err, FAULT_USAGE,
				 "a key cannot be an administrator's and have the role '%s'", name);
	*role = (enum role)index;
	return 0;
}

int rights_from_json(const json_t *object, struct rights *rights, struct error *err)
{
	if (read_role(object, &rights->role, err) < 0)
		return -1;
	json_get_strings(object, "parents", &rights->parents);
	json_get_strings(object, "workflows", &rights->workflows);
	if (rights->role == ROLE_ADMIN && rights->parents.count + rights->workflows.count > 0)
		return error_set(err, FAULT_USAGE, "an administrator's key cannot be limited to %s",
				 rights->parents.count > 0 ? "parents" : "workflows");
	if (rights->role == ROLE_VIEWER && rights->workflows.count > 0)
		return error_set(err, FAULT_USAGE, "a viewer's key cannot start workflows");
	return 0;
}

void rights_add_to_json(const struct rights *rights, json_t *object)
{
	json_object_set_new(object, "role", json_text(role_names[rights->role]));
	json_object_set_new(object, "admin", json_boolean(rights->role == ROLE_ADMIN));
	json_object_set_new(object, "parents", json_from_strings(&rights->parents));
	json_object_set_new(object, "workflows", json_from_strings(&rights->workflows));
}

static char *describe_stacks(const struct rights *rights)
{
	owned(char) joined = strings_join(&rights->parents, ", ");
	const char *parents = *joined ? joined : "no stack";

	switch (rights->role) {
	case ROLE_AGENT:
		return text_format("for children of %s", parents);
	case ROLE_DEVELOPER:
		return text_format("for children and previews of %s", parents);
	case ROLE_VIEWER:
		return *joined ? text_format("for a viewer of the previews of %s", joined) :
				 text_copy("for a viewer of every stack");
	case ROLE_ADMIN:
		break;
	}
	return text_copy("for an administrator");
}

char *rights_describe(const struct rights *rights)
{
	owned(char) stacks = describe_stacks(rights);
	owned(char) workflows = strings_join(&rights->workflows, ", ");

	return *workflows ? text_format("%s and runs of %s", stacks, workflows) : take(stacks);
}
